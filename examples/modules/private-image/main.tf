resource "typekro_composition" "this" {
  source_file = "${path.module}/composition.hcl"
  revision    = "1"
  target      = var.target
}

resource "typekro_instance" "this" {
  composition = typekro_composition.this
  name        = var.name
  namespace   = var.namespace

  artifacts = {
    image = { ref = var.image }
    robot = var.robot
  }

  secrets_wo      = { token = var.token }
  secret_versions = { token = var.token_version }
}
