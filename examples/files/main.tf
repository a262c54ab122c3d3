terraform {
  required_providers {
    typekro = { source = "typekro/typekro" }
  }
}

variable "namespace" {
  type    = string
  default = "default"
}

resource "typekro_composition" "agent" {
  name     = "agent"
  kind     = "Agent"
  revision = "1"
  target   = "direct"
  resources = {
    bundle = { files = ["${path.module}/manifests/**"] }
  }
}

resource "typekro_instance" "agent" {
  composition = typekro_composition.agent
  name        = "agent"
  namespace   = var.namespace
}
