terraform {
  required_providers {
    foreman = { source = "terraform.local/metal/foreman" }
  }
}

variable "hostgroup" { type = string }
variable "machines" { type = map(object({ mac = string, bmc_address = string, serial = string })) }

data "foreman_hostgroup" "rack" { title = var.hostgroup }

module "machine" {
  source   = "./machine"
  for_each = var.machines
  machine  = merge(each.value, { name = each.key, hostgroup_id = data.foreman_hostgroup.rack.id })
}
