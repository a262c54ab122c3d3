# What every tenant gets. What differs by environment is in environments/.
composition {
  name        = "tenant"
  api_version = "example.com/v1alpha1"
  kind        = "Tenant"
  scope       = "Cluster"

  schema = {
    image = "string | required=true"
    pods  = "integer | default=10 minimum=1"
  }
}

locals {
  labels = { "app.kubernetes.io/name" = "portal" }
}

resource "home" {
  template = {
    apiVersion = "v1"
    kind       = "Namespace"
    metadata   = { name = "tenant-${schema.metadata.name}" }
  }
}

resource "quota" {
  template = {
    apiVersion = "v1"
    kind       = "ResourceQuota"
    metadata   = { name = "tenant", namespace = home.metadata.name }
    spec       = { hard = { pods = tostring(schema.spec.pods) } }
  }
}

resource "portal" {
  after = ["quota"]

  template = {
    apiVersion = "apps/v1"
    kind       = "Deployment"
    metadata   = { name = "portal", namespace = home.metadata.name }
    spec = {
      selector = { matchLabels = local.labels }
      template = {
        metadata = { labels = local.labels }
        spec = {
          containers = [{
            name  = "portal"
            image = schema.spec.image
            env = [
              { name = "TENANT", value = schema.metadata.name },
              { name = "LOG_LEVEL", value = "info" },
            ]
          }]
        }
      }
    }
  }
}

status {
  namespace = home.metadata.name
}
