module "shop" {
  source    = "../"
  target    = "direct"
  name      = "shop"
  namespace = "default"
  image     = "nginx:1.27"
  host      = "shop.example.com"
  env       = { GREETING = "hello" }
}
