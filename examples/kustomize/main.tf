resource "typekro_instance" "settings" {
  name      = "settings"
  namespace = "default"

  composition = {
    name      = "settings"
    kind      = "Settings"
    revision  = "1"
    resources = { all = { kustomization = "${path.module}/overlay" } }
  }
}
