module "releases" {
  source         = "../"
  target         = "direct"
  repository_url = "https://charts.example.com"

  releases = {
    cache = { namespace = "default", chart = "valkey", version = "1.2.0", values = yamlencode({ replicaCount = 3 }) }
    queue = { namespace = "default", chart = "nats", version = "2.0.1" }
  }
}
