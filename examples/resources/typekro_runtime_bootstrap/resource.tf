resource "typekro_runtime_bootstrap" "this" {
  flux_version = "v2.7.5"
  kro_version  = "0.9.4"
  rbac         = "scoped"
}

output "label_guard" {
  value = typekro_runtime_bootstrap.this.label_propagation_guard
}
