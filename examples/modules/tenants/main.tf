resource "typekro_composition" "this" {
  source_file = "${path.module}/composition.hcl"
  revision    = "1"
  target      = var.target
  aspects     = yamldecode(file("${path.module}/environments/${var.environment}.yaml")).aspects
}

resource "typekro_instance" "this" {
  for_each = var.tenants

  composition = typekro_composition.this
  name        = each.key
  spec        = { image = var.image, pods = each.value.pods }
}
