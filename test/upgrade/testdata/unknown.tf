resource "terraform_data" "size" { input = "small" }

resource "typekro_composition" "app" {
  name     = "unknown_SUFFIX_"
  kind     = "Unknown_SUFFIX_"
  revision = "1"
  target   = "_TARGET_"
  schema   = { size = "string" }
  resources = {
    sized = { template = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "sized" }, data = { size = "$${schema.spec.size}" } } }
    plain = { template = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "plain" } } }
    # The release previews this expression as a whole.
    reader = { template = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "reader" }, data = { of = "$${'at ' + plain.metadata.uid}" } } }
  }
}

resource "typekro_instance" "shop" {
  composition = typekro_composition.app
  name        = "shop"
  namespace   = "_NAMESPACE_"
  spec        = { size = terraform_data.size.output }
}
