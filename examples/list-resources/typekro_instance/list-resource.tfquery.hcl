variable "namespace" {
  type    = string
  default = "default"
}

list "typekro_instance" "all" {
  provider = typekro

  config {
    namespace = var.namespace
  }
}
