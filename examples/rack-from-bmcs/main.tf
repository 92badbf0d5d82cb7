terraform {
  required_version = ">= 1.11" # for ephemeral variables
  required_providers {
    foreman = { source = "terraform.local/metal/foreman" }
  }
}

provider "foreman" {
  url      = var.foreman_url
  username = var.foreman_username
  password = var.foreman_password
  bmc = {
    username       = var.bmc_username
    password       = var.bmc_password
    ca_certificate = var.bmc_ca_certificate
  }
}

locals {
  # redfish://192.0.2.11 is node-192-0-2-11. A name that came from the position in
  # the list would move to another machine when a line is removed, and one that
  # came from the serial number would make a new machine of a swapped board.
  bmcs = {
    for address in var.bmc_addresses :
    join("-", concat(["node"], regexall("[a-z0-9]+", replace(lower(address), "/^.*:\\/\\/|\\/redfish\\/v1(\\/systems)?/", "")))) => address
  }
}

data "foreman_bmc" "node" {
  for_each = local.bmcs
  bmc      = { address = each.value }

  lifecycle {
    postcondition {
      condition     = length(self.macs) > 0 || contains(keys(var.boot_macs), each.value)
      error_message = "${each.value} lists no MAC address. Give the one that the machine boots from in boot_macs."
    }
  }
}

module "rack" {
  source    = "../../modules/rack"
  hostgroup = var.hostgroup
  release   = var.release
  reinstall = var.reinstall
  machines = {
    for name, address in local.bmcs : name => {
      bmc_address = address
      mac         = try(var.boot_macs[address], data.foreman_bmc.node[name].macs[0])
    }
  }
}

output "machines" {
  description = "Each machine's record, with what its BMC says of it."
  value = {
    for name, machine in module.rack.machines :
    name => merge(machine, { model = data.foreman_bmc.node[name].model, serial = data.foreman_bmc.node[name].serial })
  }
}
