resource "foreman_domain" "rack7" {
  name       = "rack7.example.net"
  parameters = { ntp-server = "ntp.example.net" }
}
