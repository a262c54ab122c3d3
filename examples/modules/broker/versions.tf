terraform {
  required_version = ">= 1.11"

  required_providers {
    typekro = { source = "typekro/typekro" }
  }
}
