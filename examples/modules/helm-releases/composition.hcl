composition {
  name        = "chart-release"
  api_version = "example.com/v1alpha1"
  kind        = "ChartRelease"

  schema = {
    chart   = "string | required=true"
    version = "string | required=true"
    values  = "object | default={}"
  }

  inputs = {
    repositoryURL = { value = "https://charts.example.com" }
  }
}

# One for the whole cluster: the first release makes it, and it goes with the last.
resource "repository" {
  singleton = "charts"
  spec      = { url = inputs.repositoryURL }

  composition = {
    name        = "chart-repository"
    api_version = "example.com/v1alpha1"
    kind        = "ChartRepository"
    revision    = "1"
    schema      = { url = "string | required=true" }

    # A nested composition is a value, so its expressions are quoted, as in Terraform.
    resources = {
      source = {
        template = {
          apiVersion = "source.toolkit.fluxcd.io/v1"
          kind       = "HelmRepository"
          metadata   = { name = "$${schema.metadata.name}" }
          spec       = { url = "$${schema.spec.url}", interval = "1h" }
        }
      }
    }
    status = {
      name      = "$${source.metadata.name}"
      namespace = "$${source.metadata.namespace}"
    }
  }
}

resource "release" {
  template = {
    apiVersion = "helm.toolkit.fluxcd.io/v2"
    kind       = "HelmRelease"
    metadata   = { name = schema.metadata.name }
    spec = {
      interval = "10m"
      values   = schema.spec.values
      chart = {
        spec = {
          chart   = schema.spec.chart
          version = schema.spec.version
          sourceRef = {
            kind      = "HelmRepository"
            name      = repository.status.name
            namespace = repository.status.namespace
          }
        }
      }
    }
  }
}

status {
  revision = release.status.lastAttemptedRevision
}
