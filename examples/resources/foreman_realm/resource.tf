data "foreman_smartproxy" "rack7" {
  name = "proxy.rack7.example.net"
}

resource "foreman_realm" "example" {
  name           = "EXAMPLE.NET"
  realm_type     = "FreeIPA"
  realm_proxy_id = data.foreman_smartproxy.rack7.id
}
