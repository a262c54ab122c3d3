variable "password" { default = "first" }
variable "password_version" { default = "1" }
variable "spec" {
  type    = any
  default = {}
}

locals {
  app     = yamldecode(file("app.yaml"))
  overlay = "_TARGET_" == "direct" ? file("direct.yaml") : "resources: {}"
}

resource "typekro_composition" "app" {
  extends   = local.app
  name      = local.app.name
  kind      = local.app.kind
  revision  = "1"
  target    = "_TARGET_"
  resources = yamldecode(local.overlay).resources
}

resource "typekro_instance" "shop" {
  composition     = typekro_composition.app
  name            = "shop"
  namespace       = "_NAMESPACE_"
  spec            = var.spec
  secrets_wo      = { password = var.password }
  secret_versions = { password = var.password_version }
}

# The new code never updates this one, so it is destroyed as the release left it.
resource "typekro_instance" "blog" {
  composition     = typekro_composition.app
  name            = "blog"
  namespace       = "_NAMESPACE_"
  secrets_wo      = { password = "blog" }
  secret_versions = { password = "1" }
  apply           = { strategy = "server-side-apply" }
}

resource "typekro_composition" "worker" {
  source_hcl = file("worker.hcl")
  revision   = "1"
  target     = "_TARGET_"
  resources  = { access = { manifests = file("access.yaml") } }
}

resource "typekro_instance" "worker" {
  composition = typekro_composition.worker
  name        = "worker"
  namespace   = "_NAMESPACE_"
  spec        = { env = { QUEUE = "orders" }, labels = { tier = "back" } }
}
