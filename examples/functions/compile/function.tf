output "artifact_plan" {
  value = jsondecode(provider::typekro::compile(typekro_composition.web, {
    name = "shop"
    spec = { image = "nginx:1.27" }
  }))
}
