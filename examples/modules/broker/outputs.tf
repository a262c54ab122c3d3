output "available" {
  description = "The number of the broker's Pods that are available."
  value       = typekro_instance.this.status.available
}

output "composition" {
  description = "The composition, for further instances."
  value       = typekro_composition.this
}
