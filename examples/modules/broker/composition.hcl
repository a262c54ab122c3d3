composition {
  name        = "broker"
  api_version = "example.com/v1alpha1"
  kind        = "Broker"

  schema = {
    replicas = "integer | default=1 minimum=1"
    size     = "integer | default=100 minimum=1"
  }
  inputs = { license = { sensitive = true } }
}

resource "app" {
  chart = {
    path   = "chart"
    values = { replicas = schema.spec.replicas, license = inputs.license }
  }
}

# The chart brings the CRD of this kind.
resource "queue" {
  after_ready = ["app"]
  readiness   = "exists"

  template = {
    apiVersion = "broker.example.com/v1"
    kind       = "Queue"
    metadata   = { name = schema.metadata.name }
    spec       = { size = schema.spec.size }
  }
}

resource "server" {
  after_ready = ["app"]

  external_ref = {
    apiVersion = "apps/v1"
    kind       = "Deployment"
    metadata   = { name = schema.metadata.name }
  }
}

status {
  available = server.status.availableReplicas
}
