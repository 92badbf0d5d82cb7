data "foreman_domain" "rack7" {
  name = "rack7.example.net"
}
