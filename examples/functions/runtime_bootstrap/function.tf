locals {
  runtime = provider::typekro::runtime_bootstrap({
    flux_manifest           = file("${path.module}/install.yaml")
    label_guard_api_version = "admissionregistration.k8s.io/v1beta1"
  })
}

output "runtime_yaml" {
  value = provider::typekro::render(local.runtime, { name = "runtime" })
}
