output "inspection" {
  value = jsondecode(provider::typekro::inspect(typekro_composition.web))
}
