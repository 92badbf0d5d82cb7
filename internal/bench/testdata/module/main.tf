terraform {
  required_providers {
    foreman = { source = "terraform.local/metal/foreman" }
  }
}

variable "hostgroup" { type = string }
variable "machines" { type = map(object({ mac = string, bmc_address = string, serial = string })) }
variable "shared_wait" { default = null }

module "rack" {
  source      = "../../../../modules/rack"
  hostgroup   = var.hostgroup
  machines    = var.machines
  release     = "1"
  shared_wait = var.shared_wait
}
