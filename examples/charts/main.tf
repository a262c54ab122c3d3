variable "namespace" {
  type    = string
  default = "default"
}

variable "license" {
  type      = string
  ephemeral = true
  default   = "trial-license"
}

resource "typekro_instance" "orders" {
  composition = { source_file = "${path.module}/composition.hcl" }
  name        = "orders"
  namespace   = var.namespace
  spec        = { replicas = 2 }
  secrets_wo  = { license = var.license }

  chart_secrets_version = "1"
}

resource "typekro_instance" "settings" {
  composition = {
    name      = "settings"
    kind      = "Settings"
    revision  = "1"
    resources = { all = { kustomization = "${path.module}/overlay" } }
  }
  name      = "settings"
  namespace = var.namespace
}
