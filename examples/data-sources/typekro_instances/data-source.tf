data "typekro_instances" "web" {
  kind = "Web"
}

output "addresses" {
  value = { for web in data.typekro_instances.web.instances : web.name => web.status.address }
}
