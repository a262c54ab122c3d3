resource "typekro_composition" "cache" {
  name     = "cache"
  kind     = "Cache"
  revision = "1"
  target   = "direct"

  resources = {
    cache = {
      chart = { path = "${path.module}/cache", values = { memory = "64mb" } }
    }
  }
}

resource "typekro_instance" "sessions" {
  composition = typekro_composition.cache
  name        = "sessions"
  namespace   = "tutorial"
}
