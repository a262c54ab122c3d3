resource "typekro_composition" "this" {
  source_file = "${path.module}/composition.hcl"
  revision    = "1"
  target      = "direct"
}

resource "typekro_instance" "this" {
  composition = typekro_composition.this
  name        = var.name
  namespace   = var.namespace
  spec        = { replicas = var.replicas, size = var.size }

  secrets_wo      = { license = var.license }
  secret_versions = { license = var.license_version }

  chart_secrets_version = var.secrets_version
}
