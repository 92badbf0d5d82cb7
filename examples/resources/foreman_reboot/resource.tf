# Restarts the machine once for each new value. Creating the resource restarts nothing.
resource "foreman_reboot" "node01" {
  host_id  = foreman_host_ready.node01.host_id
  bmc      = { address = "redfish://node01-bmc.example.net" }
  triggers = { kernel = "5.14.0-503" }
}
