module "backups" {
  source    = "../"
  target    = "direct"
  name      = "nightly"
  namespace = "default"
  image     = "registry.example.com/backup-operator:1.0"
}
