variable "namespace" {
  type    = string
  default = "default"
}

variable "image" {
  type    = string
  default = "nginx:1.27"
}

variable "disk" {
  type    = string
  default = "cache"
}

resource "typekro_composition" "store" {
  name     = "store"
  kind     = "Store"
  revision = "1"
  target   = "direct"

  schema = { image = "string | required=true", disk = "string | required=true" }
  resources = {
    data = {
      template = {
        apiVersion = "v1"
        kind       = "PersistentVolumeClaim"
        metadata   = { name = "$${schema.metadata.name}-data" }
        spec       = { accessModes = ["ReadWriteOnce"], resources = { requests = { storage = "100Gi" } } }
      }
    }
    cache = {
      template = {
        apiVersion = "v1"
        kind       = "PersistentVolumeClaim"
        metadata   = { name = "$${schema.metadata.name}-$${schema.spec.disk}" }
        spec       = { accessModes = ["ReadWriteOnce"], resources = { requests = { storage = "1Gi" } } }
      }
    }
    server = {
      template = {
        apiVersion = "apps/v1"
        kind       = "Deployment"
        metadata   = { name = "$${schema.metadata.name}" }
        spec = {
          selector = { matchLabels = { app = "$${schema.metadata.name}" } }
          template = {
            metadata = { labels = { app = "$${schema.metadata.name}" } }
            spec     = { containers = [{ name = "web", image = "$${schema.spec.image}" }] }
          }
        }
      }
    }
  }
}

resource "typekro_instance" "store" {
  for_each    = toset(["north", "south"])
  composition = typekro_composition.store
  name        = each.key
  namespace   = var.namespace
  spec        = { image = var.image, disk = var.disk }

  prevent_deletion = ["data"]
}
