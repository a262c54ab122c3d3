terraform {
  required_providers {
    typekro = { source = "typekro/typekro" }
  }
}

resource "typekro_composition" "web" {
  source_file = "${path.module}/web.hcl"
  revision    = "1"
  target      = "direct"
}

resource "typekro_instance" "shop" {
  composition = typekro_composition.web
  name        = "shop"
  namespace   = "tutorial"
  spec        = { image = "nginx:1.27" }
}

output "available" {
  value = typekro_instance.shop.status.available
}
