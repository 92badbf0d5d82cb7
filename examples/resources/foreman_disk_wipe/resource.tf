data "foreman_host" "retired" {
  name = "node01.example.net"
}

# Erases every disk as soon as it is applied. For any BMC, leave out method and set operatingsystem_id.
resource "foreman_disk_wipe" "retired" {
  host_id     = data.foreman_host.retired.id
  bmc         = { address = "redfish://node01-bmc.example.net" }
  method      = "redfish"
  allow_erase = "S4711"
  triggers    = { ticket = "R-12" }
}
