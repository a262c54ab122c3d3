output "namespaces" {
  description = "Each tenant's namespace, by its name."
  value       = { for name, tenant in typekro_instance.this : name => tenant.status.namespace }
}

output "composition" {
  description = "The composition, for further instances."
  value       = typekro_composition.this
}
