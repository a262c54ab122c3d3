data "typekro_cluster" "this" {}

# Where there is no guard, tell operators which labels they must not copy.
output "labels_to_filter" {
  value = data.typekro_cluster.this.label_guard_api_version == null ? data.typekro_cluster.this.kro_ownership_labels : []
}
