variable "namespace" {
  type    = string
  default = "default"
}

removed {
  from = kubernetes_manifest.settings
  lifecycle {
    destroy = false
  }
}

removed {
  from = kubernetes_manifest.web
  lifecycle {
    destroy = false
  }
}

resource "typekro_composition" "shop" {
  name     = "shop"
  kind     = "Shop"
  revision = "1"
  target   = "direct"

  resources = {
    settings = {
      template = {
        apiVersion = "v1"
        kind       = "ConfigMap"
        metadata   = { name = "shop" }
        data       = { currency = "EUR", banner = "sale" }
      }
    }
    web = {
      template = {
        apiVersion = "apps/v1"
        kind       = "Deployment"
        metadata   = { name = "shop" }
        spec = {
          replicas = 1
          selector = { matchLabels = { app = "shop" } }
          template = {
            metadata = { labels = { app = "shop" } }
            spec     = { containers = [{ name = "web", image = "nginx:1.27" }] }
          }
        }
      }
    }
  }
}

resource "typekro_instance" "shop" {
  composition = typekro_composition.shop
  name        = "shop"
  namespace   = var.namespace

  apply = { existing_resource = "patch" }
}
