variable "flux_manifest" {
  description = "The path of Flux's install manifest, as `flux install --export` writes it."
  default     = "install.yaml"
}

locals {
  runtime = provider::typekro::runtime_bootstrap({
    flux_manifest           = file(var.flux_manifest)
    label_guard_api_version = "admissionregistration.k8s.io/v1beta1"
  })
}

output "runtime_yaml" {
  value = provider::typekro::render(local.runtime, { name = "runtime" })
}
