resource "foreman_smartproxy" "rack7" {
  name = "proxy.rack7.example.net"
  url  = "https://proxy.rack7.example.net:8443"
}
