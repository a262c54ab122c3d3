terraform {
  required_providers {
    typekro = { source = "typekro/typekro" }
  }
}
