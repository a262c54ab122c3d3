composition {
  name        = "private-app"
  api_version = "example.com/v1alpha1"
  kind        = "PrivateApp"

  schema = { replicas = "integer | default=1 minimum=0" }

  # What other tools make. Each instance binds the outputs, and the token.
  inputs = {
    image = { artifact = { kind = "container-image", outputs = ["ref"], descriptor = { platform = "linux/amd64" } } }
    robot = { artifact = { kind = "registry-account", outputs = ["registry", "name"], descriptor = { access = "pull" } } }
    token = { sensitive = true }
  }
}

locals {
  labels = { "app.kubernetes.io/name" = schema.metadata.name }
}

resource "pullSecret" {
  template = {
    apiVersion = "v1"
    kind       = "Secret"
    type       = "kubernetes.io/dockerconfigjson"
    metadata   = { name = "${schema.metadata.name}-pull" }
    stringData = {
      ".dockerconfigjson" = jsonencode({
        auths = { (inputs.robot.registry) = { username = inputs.robot.name, password = inputs.token } }
      })
    }
  }
}

resource "deployment" {
  template = {
    apiVersion = "apps/v1"
    kind       = "Deployment"
    metadata   = { name = schema.metadata.name }
    spec = {
      replicas = schema.spec.replicas
      selector = { matchLabels = local.labels }
      template = {
        metadata = { labels = local.labels }
        spec = {
          imagePullSecrets = [{ name = pullSecret.metadata.name }]
          containers       = [{ name = "app", image = inputs.image.ref }]
        }
      }
    }
  }
}

resource "service" {
  template = {
    apiVersion = "v1"
    kind       = "Service"
    metadata   = { name = schema.metadata.name }
    spec       = { selector = local.labels, ports = [{ port = 80, targetPort = 8080 }] }
  }
}

status {
  available = deployment.status.availableReplicas
}
