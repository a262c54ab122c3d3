
variable "target" { default = "direct" }
variable "namespace" { default = "default" }
variable "production" { default = true }

locals {
  cache = {
    name   = "cache"
    kind   = "Cache"
    schema = { memory = "string | default=64Mi", policy = "string | default=lru" }
    resources = {
      settings = {
        template = {
          apiVersion = "v1"
          kind       = "ConfigMap"
          metadata   = { name = "$${schema.metadata.name}" }
          data       = { memory = "$${schema.spec.memory}", policy = "$${schema.spec.policy}" }
        }
      }
    }
    status = { settings = "$${settings.metadata.name}" }
  }

  store = {
    name = "store"
    kind = "Store"

    schema = {
      replicas = "integer | default=1 minimum=0"
      regions  = "[]string | default=[\"eu\"]"
      expose   = "boolean | default=true"
      memory   = "string"
    }

    inputs = {
      registry = { value = "registry.example.com" }
      build    = { artifact = { outputs = ["tag"] } }
    }

    resources = {
      cache = {
        composition = local.cache
        spec        = { memory = "$${schema.spec.memory}" }
      }

      account = {
        manifests = <<-YAML
          apiVersion: v1
          kind: ServiceAccount
          metadata: {name: store}
        YAML
      }

      web = {
        after = ["account"]
        template = {
          apiVersion = "apps/v1"
          kind       = "Deployment"
          metadata   = { name = "$${schema.metadata.name}" }
          spec = {
            replicas = "$${schema.spec.replicas}"
            selector = { matchLabels = { app = "$${schema.metadata.name}" } }
            template = {
              metadata = { labels = { app = "$${schema.metadata.name}" } }
              spec = {
                serviceAccountName = "store"
                containers = [{
                  name    = "web"
                  image   = "$${inputs.registry}/store:$${inputs.build.tag}"
                  envFrom = [{ configMapRef = { name = "$${cache.status.settings}" } }]
                }]
              }
            }
          }
        }
      }

      fronts = {
        include_when = ["$${schema.spec.expose}"]
        for_each     = [{ region = "$${schema.spec.regions}" }]
        template = {
          apiVersion = "v1"
          kind       = "Service"
          metadata   = { name = "$${schema.metadata.name}-$${region}" }
          spec       = { selector = "$${web.spec.selector.matchLabels}", ports = [{ port = 80 }] }
        }
      }
    }

    status = {
      available = "$${web.status.availableReplicas}"
      team      = "payments"
    }
  }
}

resource "typekro_composition" "store" {
  extends  = local.store
  revision = "1"
  target   = var.target

  aspects = [
    { labels = { merge = { team = "payments" } } },
    var.production ? {
      where    = { kinds = ["workloads"] }
      override = { "podSpec.containers[*].env" = { merge_by_name = [{ name = "LOG", value = "warn" }] } }
    } : null,
  ]
}

locals {
  shop = {
    name      = "shop"
    namespace = var.namespace
    spec      = { regions = ["eu", "us"] }
    artifacts = { build = { tag = "1.4.2" } }
  }
}

resource "typekro_instance" "shop" {
  composition = typekro_composition.store
  name        = local.shop.name
  namespace   = local.shop.namespace
  spec        = local.shop.spec
  artifacts   = local.shop.artifacts
}
