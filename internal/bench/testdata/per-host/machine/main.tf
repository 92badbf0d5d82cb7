terraform {
  required_providers {
    foreman = { source = "terraform.local/metal/foreman" }
  }
}

variable "machine" {}

resource "foreman_host" "node" {
  name         = var.machine.name
  hostgroup_id = var.machine.hostgroup_id
  parameters   = {}
  interfaces   = { eno1 = { mac = var.machine.mac, primary = true, provision = true } }
}

resource "foreman_build_token" "node" {
  host_id  = foreman_host.node.id
  bmc      = { address = var.machine.bmc_address, serial = var.machine.serial }
  triggers = { release = "1" }
}

resource "foreman_host_ready" "node" {
  host_id  = foreman_build_token.node.host_id
  build_id = foreman_build_token.node.id
}

resource "foreman_power_state" "node" {
  host_id = foreman_host_ready.node.host_id
  bmc     = { address = var.machine.bmc_address, serial = var.machine.serial }
  state   = "on"
}
