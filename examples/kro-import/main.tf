import {
  to = typekro_composition.app
  id = "tenant"
}

resource "typekro_composition" "app" {
  source_file = "${path.module}/rgd.yaml"
  revision    = "1"
  target      = "kro"

  hoist_namespaces = false # KRO already owns the graph's Namespaces
}

import {
  to = typekro_instance.shop
  id = "kro.run/Tenant/apps/shop"
}

resource "typekro_instance" "shop" {
  composition = typekro_composition.app
  name        = "shop"
  namespace   = "apps"
  spec        = { greeting = "hi", size = 2 }
}
