composition {
  schema = {
    image    = "string | required=true"
    replicas = "integer | default=1"
  }
}

resource "deployment" {
  template = {
    apiVersion = "apps/v1"
    kind       = "Deployment"
    metadata   = { name = schema.metadata.name }
    spec = {
      replicas = schema.spec.replicas
      selector = { matchLabels = { app = schema.metadata.name } }
      template = {
        metadata = { labels = { app = schema.metadata.name } }
        spec = {
          containers = [{ name = "web", image = schema.spec.image }]
        }
      }
    }
  }
}

status {
  available = deployment.status.availableReplicas
}
