module "tenants" {
  source      = "../"
  target      = "direct"
  environment = "production"
  image       = "nginx:1.27"

  tenants = {
    acme   = { pods = 20 }
    globex = {}
  }
}
