
locals {
  inspection = jsondecode(provider::typekro::inspect(typekro_composition.store))
  desired    = jsondecode(provider::typekro::plan(typekro_composition.store, local.shop))
  artifacts  = jsondecode(provider::typekro::compile(typekro_composition.store, local.shop))
}

output "spec_fields" { value = keys(local.inspection.specSchema.openAPIV3Schema.properties) }
output "order" { value = local.desired.nodes[*].id }
output "roles" { value = { for resource in local.artifacts.resources : resource.id => resource.role } }

output "diagram" { value = provider::typekro::graph(typekro_composition.store) }
output "definition" { value = provider::typekro::render(typekro_composition.store, {}, { side = "definition" }) }
output "instance" { value = provider::typekro::render(typekro_composition.store, local.shop, { side = "instance" }) }
