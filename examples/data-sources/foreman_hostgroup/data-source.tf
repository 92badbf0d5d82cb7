data "foreman_hostgroup" "storage" {
  title = "metal/storage"
}
