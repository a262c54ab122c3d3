output "yaml" {
  value = provider::typekro::render(
    typekro_composition.web,
    { name = "shop", spec = { image = "nginx:1.27" } },
    { side = "bundle" },
  )
}
