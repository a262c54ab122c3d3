output "diagram" {
  value = provider::typekro::graph(typekro_composition.web)
}
