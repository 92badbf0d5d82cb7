# Wipes one machine. Only the rack module calls this.

terraform {
  required_providers {
    foreman = { source = "terraform.local/metal/foreman" }
  }
}

variable "machine" {
  description = "One of the rack's local.machines."
}

variable "wipe" {
  description = "The host's id, and the rack's settings of this wipe."
}

resource "foreman_disk_wipe" "node" {
  host_id            = var.wipe.host_id
  bmc                = var.machine.bmc
  allow_erase        = var.machine.bmc.serial
  triggers           = { ticket = var.wipe.ticket }
  method             = var.wipe.operatingsystem_id == null ? "redfish" : "network"
  operatingsystem_id = var.wipe.operatingsystem_id
  boot_mode          = var.wipe.operatingsystem_id == null ? null : var.machine.boot_mode
  shutdown           = var.machine.shutdown
  grace_period       = var.machine.grace_period
}
