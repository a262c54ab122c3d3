composition {
  name = "api"
  kind = "Api"
  schema = {
    image    = "string | required=true"
    replicas = "integer | default=1 minimum=1"
  }
}

locals {
  name   = schema.metadata.name
  labels = { app = local.name }
}

resource "database" {
  ready_when  = [database.status.phase == "Running"]
  failed_when = [database.status.phase == "Failed"]
  template = {
    apiVersion = "v1"
    kind       = "Pod"
    metadata   = { name = "${local.name}-database" }
    spec       = { containers = [{ name = "redis", image = "redis:8" }] }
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
          containers = [{
            name  = "api"
            image = schema.spec.image
            env   = [{ name = "DATABASE", value = database.status.podIP }]
          }]
        }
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
    spec       = { minAvailable = schema.spec.replicas - 1, selector = { matchLabels = local.labels } }
  }
}

status {
  deployment = server.metadata.name
}
