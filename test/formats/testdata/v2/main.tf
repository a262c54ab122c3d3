resource "typekro_composition" "notes" {
  name     = "notes"
  kind     = "Notes"
  revision = "1"
  target   = "direct"

  schema = { title = "string | required=true", pages = "[]string | default=[\"a\",\"b\"]" }
  inputs = { password = { sensitive = true } }
  prerequisites = [
    { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "common", namespace = "default" } },
  ]
  resources = {
    index = {
      template = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "index" }, data = { title = "$${schema.spec.title}" } }
    }
    pages = {
      for_each = [{ page = "$${schema.spec.pages}" }]
      template = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "page-$${page}" }, data = { index = "$${index.metadata.name}" } }
    }
    login = {
      template = { apiVersion = "v1", kind = "Secret", metadata = { name = "login" }, stringData = { password = "$${inputs.password}" } }
    }
  }
  status = { heading = "$${index.data.title + ' of ' + schema.metadata.name}" }
}

variable "password" { default = "first" }

locals {
  instance = { name = "mine", spec = { title = "Contents" } }
}

resource "typekro_instance" "mine" {
  composition     = typekro_composition.notes
  name            = local.instance.name
  spec            = local.instance.spec
  secrets_wo      = { password = var.password }
  secret_versions = { password = "1" }
}

output "heading" { value = typekro_instance.mine.status.heading }
output "inspection" { value = provider::typekro::inspect(typekro_composition.notes) }
output "plan" { value = provider::typekro::plan(typekro_composition.notes, local.instance) }
output "direct" { value = provider::typekro::compile(typekro_composition.notes, local.instance) }
output "kro" { value = provider::typekro::compile(merge(typekro_composition.notes, { target = "kro" }), local.instance) }
