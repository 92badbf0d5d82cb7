data "foreman_bmc" "node01" {
  bmc = { address = "redfish://bmc-node01.example.net" }
}

output "node01" {
  value = {
    model  = data.foreman_bmc.node01.model
    serial = data.foreman_bmc.node01.serial
    macs   = data.foreman_bmc.node01.macs
    power  = data.foreman_bmc.node01.power_state
  }
}
