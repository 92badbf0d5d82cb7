# From an empty Foreman to an installed rack, in one apply. To try it on the lab:
#
#   bin/lab -empty -machines 4 -dir examples/site
#   terraform -chdir=examples/site init
#   terraform -chdir=examples/site apply # asks for a root password

terraform {
  required_version = ">= 1.11" # for the write-only root password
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

resource "foreman_host" "node" {
  for_each     = var.machines
  name         = each.key
  hostgroup_id = foreman_hostgroup.storage.id
  interfaces   = { eno1 = { mac = each.value.mac, primary = true, provision = true } }
}

resource "foreman_build_token" "node" {
  for_each        = var.machines
  host_id         = foreman_host.node[each.key].id
  bmc             = { address = each.value.bmc_address, serial = each.value.serial }
  triggers        = { release = var.release }
  allow_reinstall = contains(var.reinstall, each.key)
}

resource "foreman_host_ready" "node" {
  for_each = var.machines
  host_id  = foreman_build_token.node[each.key].host_id
  build_id = foreman_build_token.node[each.key].id
}

resource "foreman_power_state" "node" {
  for_each = var.machines
  host_id  = foreman_host_ready.node[each.key].host_id
  bmc      = { address = each.value.bmc_address, serial = each.value.serial }
  state    = "on"
}

output "addresses" {
  description = "The IP address of each machine."
  value       = { for name, host in foreman_host.node : name => host.interfaces["eno1"].ip }
}
