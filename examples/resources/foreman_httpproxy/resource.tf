resource "foreman_httpproxy" "outbound" {
  name = "outbound"
  url  = "http://proxy.example.net:3128"
}
