resource "typekro_composition" "this" {
  source_file = "${path.module}/composition.hcl"
  revision    = "1"
  target      = var.target
}

resource "typekro_instance" "this" {
  composition = typekro_composition.this
  name        = var.name
  namespace   = var.namespace

  spec = {
    image    = var.image
    replicas = var.replicas
    env      = var.env
    host     = var.host
  }
}
