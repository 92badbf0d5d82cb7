data "foreman_katello_host_collection" "web" {
  name = "Web"
}
