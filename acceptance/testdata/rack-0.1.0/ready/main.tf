# Waits for one machine's install, and then keeps its power. Only the rack module calls this.

terraform {
  required_providers {
    foreman = { source = "terraform.local/metal/foreman" }
  }
}

variable "machine" {
  description = "The machine's host_id, build_id, bmc and power."
}

resource "foreman_host_ready" "node" {
  host_id  = var.machine.host_id
  build_id = var.machine.build_id
}

resource "foreman_power_state" "node" {
  host_id = foreman_host_ready.node.host_id
  bmc     = var.machine.bmc
  state   = var.machine.power
}
