resource "typekro_composition" "this" {
  source_file = "${path.module}/composition.hcl"
  revision    = "1"
  target      = var.target
  inputs      = { repositoryURL = { value = var.repository_url } }
}

resource "typekro_instance" "this" {
  for_each = var.releases

  composition = typekro_composition.this
  name        = each.key
  namespace   = each.value.namespace

  spec = {
    chart   = each.value.chart
    version = each.value.version
    values  = yamldecode(each.value.values)
  }
}
