resource "typekro_composition" "web" {
  source_file = "${path.module}/web.hcl"
  name        = "web"
  kind        = "Web"
  revision    = "1"
  target      = "direct"
  publish     = true
}
