terraform {
  required_providers {
    typekro = { source = "typekro/typekro" }
  }
}

provider "typekro" {
  config_path = "~/.kube/config"
}
