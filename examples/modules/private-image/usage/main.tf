module "billing" {
  source    = "../"
  target    = "direct"
  name      = "billing"
  namespace = "default"

  image         = "${docker_registry_image.app.name}@${docker_registry_image.app.sha256_digest}"
  robot         = { registry = "harbor.example.com", name = harbor_robot_account.pull.full_name }
  token         = harbor_robot_account.pull.secret
  token_version = harbor_robot_account.pull.id
}
