# terraform query -generate-config-out=hosts.tf
list "foreman_host" "storage" {
  provider = foreman
  limit    = 1000

  config {
    search = "hostgroup_title = metal/storage"
  }
}
