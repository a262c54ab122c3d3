output "revisions" {
  description = "The chart version that Flux installed, by release."
  value       = { for name, release in typekro_instance.this : name => release.status.revision }
}

output "composition" {
  description = "The composition, for further instances."
  value       = typekro_composition.this
}
