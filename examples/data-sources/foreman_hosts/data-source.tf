data "foreman_hosts" "storage" {
  search = "hostgroup_title = \"metal/storage\" and build = false"
}

output "addresses" {
  value = { for host in data.foreman_hosts.storage.hosts : host.name => host.ip }
}

output "roles" {
  value = { for host in data.foreman_hosts.storage.hosts : host.name => lookup(host.parameters, "role", null) }
}
