provider "typekro" {
  dry_run = false
}

run "one_replica_needs_no_budget" {
  command = plan

  assert {
    condition     = typekro_instance.orders.objects["budget"] == null
    error_message = "With one replica, a budget would block every node drain."
  }
}

run "three_replicas_keep_two_available" {
  command = plan
  variables { replicas = 3 }

  assert {
    condition     = jsondecode(typekro_instance.orders.objects["budget"]).spec.minAvailable == 2
    error_message = "The budget must let one Pod go at a time."
  }
}

run "the_server_finds_its_database" {
  command = plan

  assert {
    condition     = strcontains(typekro_instance.orders.objects["server"], "$${database.status.podIP}")
    error_message = "The server must get the database's address."
  }
}

run "kro_can_run_it" {
  command = plan
  variables { target = "kro" }

  assert {
    condition     = typekro_instance.orders.status.deployment == "orders"
    error_message = "The status must name the Deployment."
  }
}
