resource "typekro_composition" "web" {
  source_file = "${path.module}/../../cli/web.yaml"
  revision    = "1"
  target      = "direct"
}
