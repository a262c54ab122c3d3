variable "replicas" {
  type    = number
  default = 1
}

variable "target" {
  type    = string
  default = "direct"
}

resource "typekro_composition" "api" {
  source_file = "${path.module}/api.hcl"
  revision    = "1"
  target      = var.target
}

resource "typekro_instance" "orders" {
  composition = typekro_composition.api
  name        = "orders"
  spec        = { image = "nginx:1.27", replicas = var.replicas }
}
