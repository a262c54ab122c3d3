output "definition" {
  description = "YAML that all reports share, to be synced first. It is empty for the target direct."
  value       = provider::typekro::render(local.composition, {}, { side = "definition" })
}

output "instances" {
  description = "YAML for each report, by name."
  value = {
    for name, instance in local.instances :
    name => provider::typekro::render(local.composition, instance, { side = "instance" })
  }
}

output "digests" {
  description = "The digest of what each report deploys, by name, for a commit message or a release note."
  value = {
    for name, instance in local.instances :
    name => jsondecode(provider::typekro::compile(local.composition, instance)).compiledArtifactDigest
  }
}
