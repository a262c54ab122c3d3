variable "namespace" {
  type    = string
  default = "default"
}

variable "stores" {
  type    = set(string)
  default = ["north", "south"]
}

resource "typekro_composition" "store" {
  name     = "store"
  kind     = "Store"
  revision = "1"
  target   = "direct"

  schema = { image = "string | required=true" }
  resources = {
    # The PVC outlives the instance.
    data = {
      lifecycle = { deletion = "retain" }
      template = {
        apiVersion = "v1"
        kind       = "PersistentVolumeClaim"
        metadata   = { name = "$${schema.metadata.name}-data" }
        spec       = { accessModes = ["ReadWriteOnce"], resources = { requests = { storage = "10Gi" } } }
      }
    }
    # All stores of the namespace share one account, which goes with the last.
    account = {
      lifecycle    = { shared_scope = "stores" }
      delete_after = ["server"]
      template     = { apiVersion = "v1", kind = "ServiceAccount", metadata = { name = "stores" } }
    }
    # An autoscaler sets the replicas after the first apply.
    server = {
      ignore_fields = ["spec.replicas"]
      template = {
        apiVersion = "apps/v1"
        kind       = "Deployment"
        metadata   = { name = "$${schema.metadata.name}" }
        spec = {
          replicas = 1
          selector = { matchLabels = { app = "$${schema.metadata.name}" } }
          template = {
            metadata = { labels = { app = "$${schema.metadata.name}" } }
            spec     = { containers = [{ name = "store", image = "$${schema.spec.image}" }] }
          }
        }
      }
    }
    # Operators may tune this by hand.
    tuning = {
      lifecycle = { management = "cooperative" }
      owned_by  = "server"
      template = {
        apiVersion = "v1"
        kind       = "ConfigMap"
        metadata   = { name = "$${schema.metadata.name}-tuning" }
        data       = { max_connections = "100" }
      }
    }
  }
}

resource "typekro_instance" "store" {
  for_each    = var.stores
  composition = typekro_composition.store
  name        = each.key
  namespace   = var.namespace
  spec        = { image = "postgres:17" }

  apply = { strategy = "server-side-apply" }
  apply_overrides = {
    server = { field_conflict_policy = "force-owned-fields" }
    data   = { strategy = "create-only" }
  }
}
