data "typekro_composition" "web" {
  name = "web"
}

resource "typekro_instance" "shop" {
  composition = data.typekro_composition.web
  name        = "shop"
  namespace   = "apps"
  spec        = { image = "nginx:1.27" }
}
