resource "foreman_katello_host_collection" "web" {
  name      = "Web"
  max_hosts = 40
}
