# Records and boots one machine. Only the rack module calls this.

terraform {
  required_providers {
    foreman = { source = "terraform.local/metal/foreman" }
  }
}

variable "machine" {
  description = "One of the rack's local.machines."
}

resource "foreman_host" "node" {
  name               = var.machine.name
  hostgroup_id       = var.machine.hostgroup_id
  operatingsystem_id = var.machine.operatingsystem_id
  medium_id          = var.machine.medium_id
  parameters         = var.machine.parameters
  interfaces = {
    (var.machine.interface) = { mac = var.machine.mac, ip = var.machine.ip, primary = true, provision = true }
  }

  lifecycle {
    precondition {
      condition     = length(var.machine.problems) == 0
      error_message = join("\n", var.machine.problems)
    }
  }
}

resource "foreman_build_token" "node" {
  host_id         = foreman_host.node.id
  bmc             = var.machine.bmc
  triggers        = { release = var.machine.release }
  allow_reinstall = var.machine.allow_reinstall
  if_in_use       = var.machine.if_in_use
}

output "build" {
  value = {
    id      = foreman_build_token.node.id
    host_id = foreman_build_token.node.host_id
    fqdn    = foreman_host.node.fqdn
    ip      = foreman_host.node.interfaces[var.machine.interface].ip
  }
}
