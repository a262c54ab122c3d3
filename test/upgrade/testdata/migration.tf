variable "attempt" {}
variable "image" {}

resource "typekro_composition" "migration" {
  name     = "migration_SUFFIX_"
  kind     = "Migration_SUFFIX_"
  revision = "1"
  target   = "_TARGET_"
  schema   = { attempt = "string", image = "string" }
  resources = {
    data = {
      template = {
        apiVersion = "v1"
        kind       = "PersistentVolumeClaim"
        metadata   = { name = "$${schema.metadata.name}" }
        spec       = { accessModes = ["ReadWriteOnce"], resources = { requests = { storage = "1Gi" } } }
      }
    }
    job = {
      template = {
        apiVersion = "batch/v1"
        kind       = "Job"
        metadata   = { name = "$${data.metadata.name}-$${schema.spec.attempt}" }
        spec = {
          backoffLimit = 0
          template     = { spec = { restartPolicy = "Never", containers = [{ name = "migrate", image = "$${schema.spec.image}" }] } }
        }
      }
    }
  }
}

resource "typekro_instance" "migration" {
  for_each    = toset(["retried", "abandoned"])
  composition = typekro_composition.migration
  name        = each.key
  namespace   = "_NAMESPACE_"
  spec        = { attempt = var.attempt, image = var.image }
}
