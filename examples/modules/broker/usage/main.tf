variable "license" {
  type      = string
  ephemeral = true
  default   = "trial-license"
}

module "orders" {
  source    = "../"
  name      = "orders"
  namespace = "default"
  replicas  = 2
  license   = var.license
}
