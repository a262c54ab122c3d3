composition {
  name = "web"
  kind = "Web"
  schema = {
    image    = "string | required=true"
    replicas = "integer | default=2 minimum=1"
  }
}

locals {
  name   = schema.metadata.name
  labels = { app = local.name }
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
        spec     = { containers = [{ name = "web", image = schema.spec.image }] }
      }
    }
  }
}

resource "budget" {
  include_when = [schema.spec.replicas > 1]
  template = {
    apiVersion = "policy/v1"
    kind       = "PodDisruptionBudget"
    metadata   = { name = local.name }
    spec       = { maxUnavailable = 1, selector = deployment.spec.selector }
  }
}

status {
  available = deployment.status.availableReplicas
}
