composition {
  name        = "web-app"
  api_version = "example.com/v1alpha1"
  kind        = "WebApp"

  schema = {
    image    = "string | required=true"
    replicas = "integer | default=2 minimum=0"
    env      = "map[string]string | default={}"
    host     = "string | default=\"\""
  }
}

locals {
  name   = schema.metadata.name
  labels = { "app.kubernetes.io/name" = local.name }
}

resource "deployment" {
  template = {
    apiVersion = "apps/v1"
    kind       = "Deployment"
    metadata   = { name = local.name }
    spec = {
      replicas = schema.spec.replicas
      selector = { matchLabels = local.labels }
      template = {
        metadata = { labels = local.labels }
        spec = {
          containers = [{
            name  = "web"
            image = schema.spec.image
            env   = [for name, value in schema.spec.env : { name = name, value = value }]
            ports = [{ name = "http", containerPort = 80 }]
          }]
        }
      }
    }
  }
}

resource "service" {
  template = {
    apiVersion = "v1"
    kind       = "Service"
    metadata   = { name = local.name }
    spec = {
      selector = deployment.spec.selector.matchLabels
      ports    = [{ name = "http", port = 80, targetPort = "http" }]
    }
  }
}

resource "ingress" {
  include_when = [schema.spec.host != ""]

  template = {
    apiVersion = "networking.k8s.io/v1"
    kind       = "Ingress"
    metadata   = { name = local.name }
    spec = {
      rules = [{
        host = schema.spec.host
        http = {
          paths = [{
            path     = "/"
            pathType = "Prefix"
            backend  = { service = { name = service.metadata.name, port = { name = "http" } } }
          }]
        }
      }]
    }
  }
}

status {
  available = deployment.status.availableReplicas
  address   = service.spec.clusterIP
}
