variable "password" {
  type      = string
  ephemeral = true
}

resource "typekro_composition" "web" {
  name     = "web"
  kind     = "Web"
  revision = "1"
  target   = "direct"

  schema = { user = "string | default=app" }
  inputs = { password = { sensitive = true } }

  resources = {
    login = {
      template = {
        apiVersion = "v1"
        kind       = "Secret"
        metadata   = { name = "login" }
        stringData = {
          password = "$${inputs.password}"
          url      = "postgres://$${schema.spec.user}:$${inputs.password}@db"
        }
      }
    }
    deployment = {
      template = {
        apiVersion = "apps/v1"
        kind       = "Deployment"
        metadata   = { name = "web" }
        spec = {
          selector = { matchLabels = { app = "web" } }
          template = {
            metadata = {
              labels = { app = "web" }
              # Restarts the Pods whenever the Secret changes.
              annotations = { login = "$${login.metadata.resourceVersion}" }
            }
            spec = {
              containers = [{
                name    = "web"
                image   = "nginx:1.27"
                envFrom = [{ secretRef = { name = "$${login.metadata.name}" } }]
              }]
            }
          }
        }
      }
    }
  }
}

resource "typekro_instance" "shop" {
  composition = typekro_composition.web
  name        = "shop"

  secrets_wo      = { password = var.password }
  secret_versions = { password = "1" }
}
