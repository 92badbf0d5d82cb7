data "foreman_httpproxy" "outbound" {
  name = "outbound"
}
