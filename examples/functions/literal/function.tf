locals {
  script = {
    name = "script"
    kind = "Script"
    resources = {
      config = {
        template = {
          apiVersion = "v1"
          kind       = "ConfigMap"
          metadata   = { name = "script" }
          data       = { "run.sh" = provider::typekro::literal("echo $${HOME} $${PORT:-80}") }
        }
      }
    }
  }
}

output "script" {
  value = provider::typekro::render(local.script, { name = "script" })
}
