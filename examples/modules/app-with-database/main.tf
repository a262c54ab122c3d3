resource "typekro_composition" "this" {
  source_file = "${path.module}/composition.yaml"
  revision    = "1"
  target      = var.target
}

resource "typekro_instance" "this" {
  composition = typekro_composition.this
  name        = var.name
  namespace   = var.namespace
  spec        = { image = var.image, storage = var.storage }

  # Each run makes up a password, and none reaches the plan or the state. The
  # first is pinned in the cluster, and wins for as long as its version stays.
  secrets_wo      = { password = uuid() }
  secret_versions = { password = "1" }
}
