composition {
  name = "site"
  kind = "Site"
  schema = {
    pages    = "map[string]string | required=true"
    replicas = "integer | default=2 minimum=1"
    host     = "string"
  }
}

locals {
  name   = schema.metadata.name
  labels = { app = local.name }
}

resource "pages" {
  template = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = local.name }
    data       = { for page, text in schema.spec.pages : "${page}.html" => "<h1>${text}</h1>" }
  }
}

resource "server" {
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
          volumes = [{ name = "pages", configMap = { name = pages.metadata.name } }]
          containers = [{
            name         = "nginx"
            image        = "nginx:1.27"
            volumeMounts = [{ name = "pages", mountPath = "/usr/share/nginx/html" }]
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
    spec       = { selector = local.labels, ports = [{ port = 80 }] }
  }
}

resource "budget" {
  include_when = [schema.spec.replicas > 1]
  template = {
    apiVersion = "policy/v1"
    kind       = "PodDisruptionBudget"
    metadata   = { name = local.name }
    spec       = { minAvailable = schema.spec.replicas - 1, selector = { matchLabels = local.labels } }
  }
}

resource "ingress" {
  include_when = [schema.spec.host != null]
  template = {
    apiVersion = "networking.k8s.io/v1"
    kind       = "Ingress"
    metadata   = { name = local.name }
    spec = {
      rules          = [{ host = schema.spec.host }]
      defaultBackend = { service = { name = service.metadata.name, port = { number = 80 } } }
    }
  }
}

status {
  url       = "http://${try(schema.spec.host, service.spec.clusterIP)}"
  available = server.status.availableReplicas
}
