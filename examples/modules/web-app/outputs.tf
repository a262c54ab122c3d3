output "address" {
  description = "The Service's address inside the cluster."
  value       = typekro_instance.this.status.address
}

output "available" {
  description = "The number of Pods that are available."
  value       = typekro_instance.this.status.available
}

output "composition" {
  description = "The composition, for further instances."
  value       = typekro_composition.this
}
