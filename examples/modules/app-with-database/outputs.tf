output "available" {
  description = "The number of the app's Pods that are available."
  value       = typekro_instance.this.status.available
}

output "secret_name" {
  description = "The Secret that holds the database's password and url."
  value       = typekro_instance.this.status.secretName
}

output "composition" {
  description = "The composition, for further instances."
  value       = typekro_composition.this
}
