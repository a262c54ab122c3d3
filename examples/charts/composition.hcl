composition {
  name     = "broker"
  kind     = "Broker"
  revision = "1"
  schema = {
    replicas = "integer | default=1"
    size     = "integer | default=100"
  }
  inputs = { license = { sensitive = true } }
}

resource "app" {
  chart = {
    path   = "broker"
    values = { replicas = schema.spec.replicas, license = inputs.license }
  }
}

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
