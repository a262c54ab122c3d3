output "desired_state" {
  value = jsondecode(provider::typekro::plan(typekro_composition.web, {
    name = "shop"
    spec = { image = "nginx:1.27" }
  }))
}
