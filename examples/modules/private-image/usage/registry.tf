terraform {
  required_providers {
    docker = { source = "kreuzwerker/docker" }
    harbor = { source = "goharbor/harbor" }
  }
}

resource "harbor_robot_account" "pull" {
  name  = "billing"
  level = "project"

  permissions {
    kind      = "project"
    namespace = "apps"
    access {
      action   = "pull"
      resource = "repository"
    }
  }
}

resource "docker_image" "app" {
  name = "harbor.example.com/apps/billing"
  build { context = "app" }
}

resource "docker_registry_image" "app" {
  name     = docker_image.app.name
  triggers = { image = docker_image.app.image_id }
}
