locals {
  # A composition is a value. With no resource, nothing here needs a cluster.
  composition = {
    source_file = "${path.module}/composition.yaml"
    revision    = "1"
    target      = var.target
  }

  instances = {
    for name, report in var.reports : name => {
      name      = name
      namespace = report.namespace
      spec      = { image = report.image, query = report.query, schedule = report.schedule }
    }
  }
}
