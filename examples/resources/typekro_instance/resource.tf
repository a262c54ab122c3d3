resource "typekro_instance" "shop" {
  composition = typekro_composition.web
  name        = "shop"
  spec        = { image = "nginx:1.27" }
}

output "address" {
  value = typekro_instance.shop.status.address
}
