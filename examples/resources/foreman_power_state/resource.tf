# Keeps a host on, once it is installed.
resource "foreman_power_state" "node01" {
  host_id = foreman_host_ready.node01.host_id
  bmc     = { address = "redfish://node01-bmc.example.net" }
  state   = "on"
}

# A BMC alone needs no host in Foreman.
resource "foreman_power_state" "spare" {
  bmc      = { address = "ipmi://spare-bmc.example.net" }
  state    = "off"
  shutdown = "graceful_then_force"
}
