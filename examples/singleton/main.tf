terraform {
  required_providers {
    typekro = { source = "typekro/typekro" }
  }
}

locals {
  cache = {
    name     = "cache"
    kind     = "Cache"
    revision = "1"
    schema   = { port = "integer | default=6379" }
    resources = {
      service = {
        template = {
          apiVersion = "v1"
          kind       = "Service"
          metadata   = { name = "$${schema.metadata.name}" }
          spec       = { selector = { app = "cache" }, ports = [{ port = "$${schema.spec.port}" }] }
        }
      }
    }
    status = {
      host   = "$${service.metadata.name}.$${service.metadata.namespace}"
      scheme = "redis"
    }
  }
}

resource "typekro_composition" "app" {
  name     = "app"
  kind     = "App"
  revision = "1"
  target   = "direct"

  resources = {
    cache = { composition = local.cache, singleton = "sessions", spec = { port = 6379 } }
    config = {
      template = {
        apiVersion = "v1"
        kind       = "ConfigMap"
        metadata   = { name = "$${schema.metadata.name}" }
        data       = { cache = "$${cache.status.scheme}://$${cache.status.host}" }
      }
    }
  }
}

resource "typekro_instance" "app" {
  for_each    = toset(["shop", "blog"])
  composition = typekro_composition.app
  name        = each.key
  namespace   = "default"
}
