variable "target" {
  description = "Who applies the objects: direct or kro."
  default     = "direct"
}

variable "namespace" {
  default = "default"
}

resource "typekro_composition" "site" {
  source_file = "${path.module}/site.hcl"
  revision    = "1"
  target      = var.target
}

resource "typekro_instance" "docs" {
  composition = typekro_composition.site
  name        = "docs"
  namespace   = var.namespace
  spec = {
    host  = "docs.example.com"
    pages = { index = "Welcome", about = "About us" }
  }
}

output "url" {
  value = typekro_instance.docs.status.url
}
