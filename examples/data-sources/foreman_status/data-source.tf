data "foreman_status" "this" {}

output "has_puppet" {
  value = contains(keys(data.foreman_status.this.plugins), "foreman_puppet")
}
