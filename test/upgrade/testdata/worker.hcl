composition {
  name = "worker_SUFFIX_"
  kind = "Worker_SUFFIX_"
  schema = {
    env     = "map[string]string | required=true"
    labels  = "map[string]string | required=true"
    verbose = "boolean | default=false"
    host    = "string"
  }
}

locals {
  selector = { app = schema.metadata.name }
}

resource "worker" {
  template = {
    apiVersion = "apps/v1"
    kind       = "Deployment"
    metadata   = { name = schema.metadata.name }
    spec = {
      selector = { matchLabels = local.selector }
      template = {
        metadata = { labels = merge(schema.spec.labels, local.selector) }
        spec = {
          containers = [{
            name  = "worker"
            image = "worker:1"
            args  = schema.spec.verbose ? ["run", "--verbose"] : ["run"]
            env = concat(
              [{ name = "HOST", value = try(schema.spec.host, "localhost") }],
              [for name, value in schema.spec.env : { name = name, value = value }],
            )
          }]
        }
      }
    }
  }
}

resource "alias" {
  include_when = [schema.spec.host != null]
  template = {
    apiVersion = "v1"
    kind       = "Service"
    metadata   = { name = worker.metadata.name }
    spec       = { type = "ExternalName", externalName = schema.spec.host }
  }
}

# The release stored each of these as one expression, in CEL.
resource "facts" {
  template = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "${schema.metadata.name}-facts", annotations = { loud = upper(worker.metadata.uid) } }
    data       = merge(schema.spec.env, { worker = worker.metadata.uid })
  }
}

status {
  available = worker.status.availableReplicas
}
