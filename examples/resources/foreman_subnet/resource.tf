data "foreman_domain" "rack7" {
  name = "rack7.example.net"
}

data "foreman_smartproxy" "rack7" {
  name = "proxy.rack7.example.net"
}

resource "foreman_subnet" "rack7" {
  name       = "rack7"
  network    = "192.0.2.0"
  cidr       = 24
  gateway    = "192.0.2.1"
  ipam       = "Internal DB"
  from       = "192.0.2.10"
  to         = "192.0.2.250"
  dhcp_id    = data.foreman_smartproxy.rack7.id
  tftp_id    = data.foreman_smartproxy.rack7.id
  domain_ids = [data.foreman_domain.rack7.id]
}
