data "foreman_subnet" "rack7" {
  network = "192.0.2.0"
}
