# Waits for one machine's install, and then keeps its power. Only the rack module calls this.

terraform {
  required_providers {
    foreman = { source = "terraform.local/metal/foreman" }
  }
}

variable "wait" {
  description = "The arguments of the wait, from ../build."
}

variable "machine" {
  description = "One of the rack's local.machines."
}

resource "foreman_host_ready" "node" {
  host_id  = var.wait.host_id
  build_id = var.wait.build_id
  healthy  = var.wait.healthy
  console  = var.wait.console
  bmc      = var.wait.bmc
  timeouts = var.wait.timeouts

  check_once  = var.wait.check_once
  shared_wait = var.wait.shared_wait
}

# A local value is cheaper here: see ../build.
locals {
  host_id = foreman_host_ready.node.host_id
}

resource "foreman_power_state" "node" {
  host_id           = local.host_id
  build_id          = var.wait.off_after_build
  bmc               = var.machine.bmc
  state             = var.machine.power
  on_destroy        = var.machine.power_on_destroy
  allow_while_armed = var.machine.allow_while_armed
  shutdown          = var.machine.shutdown
  grace_period      = var.machine.grace_period
  timeouts          = var.machine.timeouts.power == null ? null : { for operation in ["create", "update", "delete"] : operation => var.machine.timeouts.power }
}

output "skipped" {
  description = "Whether the waiting was left to the rack."
  value       = var.wait.shared_wait == true && foreman_host_ready.node.status == "skipped"
}
