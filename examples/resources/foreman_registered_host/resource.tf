resource "foreman_registered_host" "web01" {
  name         = "web01.example.net"
  machine_id   = libvirt_domain.web01.id
  hostgroup_id = data.foreman_hostgroup.web.id
  comment      = "Web pool"
  parameters   = { role = "web" }
}
