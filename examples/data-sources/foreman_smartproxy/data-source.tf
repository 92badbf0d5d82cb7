data "foreman_smartproxy" "rack7" {
  name = "proxy.rack7.example.net"
}
