terraform {
  required_version = ">= 1.5"
  required_providers {
    foreman = { source = "terraform.local/metal/foreman" }
  }
}

# The resources are repeated here, rather than the module by its caller. Every
# machine is then booted before the first wait takes one of Terraform's ten slots.

locals {
  bmcs = {
    for name, machine in var.machines :
    name => { address = local.bmc_addresses[name], credentials = machine.bmc_credentials, serial = machine.serial }
  }
}

data "foreman_hostgroup" "group" {
  for_each = toset(concat([var.hostgroup], compact([for machine in var.machines : machine.hostgroup])))
  title    = each.key
}

resource "foreman_host" "node" {
  for_each           = var.machines
  name               = each.key
  hostgroup_id       = data.foreman_hostgroup.group[coalesce(each.value.hostgroup, var.hostgroup)].id
  operatingsystem_id = try(coalesce(each.value.operatingsystem_id, var.operatingsystem_id), null)
  medium_id          = try(coalesce(each.value.medium_id, var.medium_id), null)
  parameters         = merge(var.parameters, each.value.parameters)
  interfaces = {
    (coalesce(each.value.interface, var.interface)) = {
      mac       = local.macs[each.key]
      ip        = each.value.ip
      primary   = true
      provision = true
    }
  }

  lifecycle {
    precondition {
      condition     = local.macs[each.key] != null
      error_message = "${each.key}: \"${each.value.mac}\" is not a MAC address of twelve hexadecimal digits. If a spreadsheet took it for a number, format the column as text and enter it again."
    }
    precondition {
      condition     = length(local.names_by_mac[coalesce(local.macs[each.key], each.key)]) == 1
      error_message = "${join(" and ", local.names_by_mac[coalesce(local.macs[each.key], each.key)])} have the same MAC address."
    }
    precondition {
      condition     = length(local.names_by_bmc[local.bmc_identities[each.key]]) == 1
      error_message = "${join(" and ", local.names_by_bmc[local.bmc_identities[each.key]])} have the same BMC. If it serves several machines, end each address in its own /redfish/v1/Systems/ID."
    }
  }
}

resource "foreman_build_token" "node" {
  for_each        = var.machines
  host_id         = foreman_host.node[each.key].id
  bmc             = local.bmcs[each.key]
  triggers        = { release = coalesce(each.value.release, var.release) }
  allow_reinstall = contains(var.reinstall, each.key)
  if_in_use       = var.if_in_use
}

resource "foreman_host_ready" "node" {
  for_each = var.machines
  host_id  = foreman_build_token.node[each.key].host_id
  build_id = foreman_build_token.node[each.key].id
}

resource "foreman_power_state" "node" {
  for_each = var.machines
  host_id  = foreman_host_ready.node[each.key].host_id
  bmc      = local.bmcs[each.key]
  state    = coalesce(each.value.power, var.power)
}
