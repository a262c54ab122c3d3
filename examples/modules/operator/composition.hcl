composition {
  name        = "backup-operator"
  api_version = "example.com/v1alpha1"
  kind        = "BackupOperator"

  schema = {
    image    = "string | required=true"
    schedule = "string | default=\"0 3 * * *\""
  }

  # Applied once, before all else. KRO needs every kind of a graph to exist first.
  prerequisites = [{
    apiVersion = "apiextensions.k8s.io/v1"
    kind       = "CustomResourceDefinition"
    metadata   = { name = "backupschedules.${local.group}" }
    spec = {
      group = local.group
      names = { kind = "BackupSchedule", plural = "backupschedules" }
      scope = "Namespaced"
      versions = [{
        name         = "v1"
        served       = true
        storage      = true
        subresources = { status = {} }
        schema = {
          openAPIV3Schema = {
            type = "object"
            properties = {
              spec   = { type = "object", properties = { schedule = { type = "string" } } }
              status = { type = "object", x-kubernetes-preserve-unknown-fields = true }
            }
          }
        }
      }]
    }
  }]
}

locals {
  group    = "backup.example.com"
  operator = "${schema.metadata.name}-operator"
  labels   = { "app.kubernetes.io/name" = local.operator }
}

resource "account" {
  template = {
    apiVersion = "v1"
    kind       = "ServiceAccount"
    metadata   = { name = local.operator }
  }
}

resource "role" {
  template = {
    apiVersion = "rbac.authorization.k8s.io/v1"
    kind       = "Role"
    metadata   = { name = local.operator }
    rules = [{
      apiGroups = [local.group]
      resources = ["backupschedules", "backupschedules/status"]
      verbs     = ["get", "list", "watch", "update", "patch"]
    }]
  }
}

resource "binding" {
  template = {
    apiVersion = "rbac.authorization.k8s.io/v1"
    kind       = "RoleBinding"
    metadata   = { name = local.operator }
    roleRef    = { apiGroup = "rbac.authorization.k8s.io", kind = "Role", name = role.metadata.name }
    subjects   = [{ kind = "ServiceAccount", name = account.metadata.name }]
  }
}

resource "operator" {
  after = ["binding"]

  template = {
    apiVersion = "apps/v1"
    kind       = "Deployment"
    metadata   = { name = local.operator }
    spec = {
      selector = { matchLabels = local.labels }
      template = {
        metadata = { labels = local.labels }
        spec = {
          serviceAccountName = account.metadata.name
          containers         = [{ name = "operator", image = schema.spec.image }]
        }
      }
    }
  }
}

# Made once the operator runs, and deleted while it still does, so that its finalizers are served.
resource "backups" {
  after_ready = ["operator"]
  readiness   = "ready-condition"

  template = {
    apiVersion = "${local.group}/v1"
    kind       = "BackupSchedule"
    metadata   = { name = schema.metadata.name }
    spec       = { schedule = schema.spec.schedule }
  }
}

status {
  available = operator.status.availableReplicas
}
