module "reports" {
  source = "../"
  target = "direct"

  reports = {
    sales = { namespace = "default", image = "registry.example.com/reporter:1.0", query = "SELECT sum(total) FROM orders" }
  }
}
