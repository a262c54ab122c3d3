composition {
  name = "workers"
  kind = "Workers"
  types = {
    Queue = { name = "string | required=true", weight = "integer | default=1", region = "string" }
  }
  schema = {
    queues  = "[]Queue | required=true"
    threads = "integer | default=10"
    env     = "map[string]string"
    owner   = "string"
  }
}

locals {
  labels = { app = schema.metadata.name, owner = schema.spec.owner }
  env    = merge({ LOG_LEVEL = "info" }, schema.spec.env)
}

resource "settings" {
  for_each   = { queue = schema.spec.queues }
  ready_when = [each.data.threads != ""]
  template = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "${schema.metadata.name}-${queue.name}", labels = local.labels }
    data = {
      threads = tostring(ceil(schema.spec.threads * queue.weight / 4))
      region  = upper(try(queue.region, "any"))
      env     = join("\n", [for name, value in local.env : "export ${name}=${jsonencode(value)}"])
    }
  }
}

resource "worker" {
  template = {
    apiVersion = "v1"
    kind       = "Pod"
    metadata   = { name = schema.metadata.name, labels = local.labels }
    spec = {
      containers = [for queue in schema.spec.queues : {
        name    = queue.name
        image   = "busybox:1.37"
        command = ["sleep", "infinity"]
        env = concat(
          [{ name = "REGION", value = queue.region }],
          [for name, value in local.env : { name = name, value = value }],
        )
      }]
    }
  }
}

status {
  settings = join(",", sort(settings[*].metadata.name))
  address  = try(worker.status.podIP, "pending")
}
