variable "namespace" {
  type    = string
  default = "default"
}

variable "image" {
  type    = string
  default = "registry.example.com/migrate:2"
}

resource "typekro_composition" "release" {
  name     = "release"
  kind     = "Release"
  revision = "1"
  target   = "direct"

  schema = { version = "string | required=true", image = "string | required=true" }
  resources = {
    migration = {
      template = {
        apiVersion = "batch/v1"
        kind       = "Job"
        metadata   = { name = "migrate-$${schema.spec.version}" }
        spec = {
          backoffLimit = 0
          template = {
            spec = { restartPolicy = "Never", containers = [{ name = "migrate", image = "$${schema.spec.image}" }] }
          }
        }
      }
    }
    current = {
      after_ready = ["migration"]
      template = {
        apiVersion = "v1"
        kind       = "ConfigMap"
        metadata   = { name = "release" }
        data       = { version = "$${schema.spec.version}" }
      }
    }
  }
}

resource "typekro_instance" "shop" {
  composition = typekro_composition.release
  name        = "shop"
  namespace   = var.namespace
  spec        = { version = "2", image = var.image }

  on_failure = "rollback"
  timeouts {
    create = "15m"
    update = "15m"
  }
}
