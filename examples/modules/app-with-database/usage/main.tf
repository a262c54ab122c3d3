module "orders" {
  source    = "../"
  target    = "direct"
  name      = "orders"
  namespace = "default"
  image     = "registry.example.com/orders:1.0"
}
