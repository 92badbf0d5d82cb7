data "foreman_host" "node01" {
  name = "node01.example.net"
}

# terraform apply -invoke=action.foreman_reboot.node01
action "foreman_reboot" "node01" {
  config {
    host_id  = data.foreman_host.node01.id
    bmc      = { address = "redfish://192.0.2.11" }
    shutdown = "graceful_then_force"
  }
}
