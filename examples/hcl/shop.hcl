composition {
  name = "shop"
  kind = "Shop"
  schema = {
    services = "map[string]Service | required=true"
    metrics  = "boolean | default=false"
  }
  types = {
    Service = { image = "string | required=true", replicas = "integer | default=1" }
  }
  inputs = { metrics_token = { sensitive = true } }

  aspects = [{
    where    = { kinds = ["workloads"] }
    override = { "podSpec.containers[*].securityContext" = { merge = { runAsNonRoot = true } } }
  }]
}

locals {
  name = schema.metadata.name
  sidecars = schema.spec.metrics ? [{
    name    = "metrics"
    image   = "exporter:1"
    envFrom = [{ secretRef = { name = metrics_login.metadata.name } }]
  }] : []
}

resource "metrics_login" {
  include_when = [schema.spec.metrics]
  template = {
    apiVersion = "v1"
    kind       = "Secret"
    metadata   = { name = "${local.name}-metrics" }
    stringData = { url = "https://metrics.example.com/?token=${urlencode(inputs.metrics_token)}" }
  }
}

resource "service_pods" {
  for_each = schema.spec.services
  template = {
    apiVersion = "apps/v1"
    kind       = "Deployment"
    metadata   = { name = "${local.name}-${each.key}" }
    spec = {
      replicas = each.value.replicas
      selector = { matchLabels = { app = "${local.name}-${each.key}" } }
      template = {
        metadata = { labels = { app = "${local.name}-${each.key}" } }
        spec     = { containers = concat([{ name = each.key, image = each.value.image }], local.sidecars) }
      }
    }
  }
}

status {
  api = try(service_pods["api"].metadata.name, "none")
}
