terraform {
  required_version = ">= 1.5"
  required_providers {
    foreman = { source = "terraform.local/metal/foreman" }
  }
}

data "foreman_hostgroup" "group" {
  for_each = toset(concat([var.hostgroup], compact([for machine in var.machines : machine.hostgroup])))
  title    = each.key
}

locals {
  machines = {
    for name, machine in var.machines : name => {
      name               = name
      hostgroup_id       = data.foreman_hostgroup.group[coalesce(machine.hostgroup, var.hostgroup)].id
      operatingsystem_id = try(coalesce(machine.operatingsystem_id, var.operatingsystem_id), null)
      medium_id          = try(coalesce(machine.medium_id, var.medium_id), null)
      parameters         = merge(var.parameters, machine.parameters)
      interface          = coalesce(machine.interface, var.interface)
      mac                = local.macs[name]
      ip                 = machine.ip
      bmc                = { address = local.bmc_addresses[name], credentials = machine.bmc_credentials, serial = machine.serial }
      release            = coalesce(machine.release, var.release)
      allow_reinstall    = contains(var.reinstall, name)
      if_in_use          = var.if_in_use
      problems           = local.problems[name]
    }
  }

  problems = {
    for name, machine in var.machines : name => compact([
      local.macs[name] != null ? "" :
      "${name}: \"${machine.mac}\" is not a MAC address of twelve hexadecimal digits. If a spreadsheet took it for a number, format the column as text and enter it again.",
      length(local.names_by_mac[coalesce(local.macs[name], name)]) == 1 ? "" :
      "${join(" and ", local.names_by_mac[coalesce(local.macs[name], name)])} have the same MAC address.",
      length(local.names_by_bmc[local.bmc_identities[name]]) == 1 ? "" :
      "${join(" and ", local.names_by_bmc[local.bmc_identities[name]])} have the same BMC. If it serves several machines, end each address in its own /redfish/v1/Systems/ID.",
    ])
  }
}

# Modules are repeated, not resources: each reference to a repeated resource
# decodes all its instances, so a plan's work would grow with the square of the rack.
module "build" {
  source   = "./build"
  for_each = var.machines
  machine  = local.machines[each.key]
}

# Every wait depends on this one value, so all the machines are booted before the
# first wait takes one of Terraform's ten slots.
locals {
  builds = { for name, instance in module.build : name => instance.build }
}

module "ready" {
  source   = "./ready"
  for_each = var.machines
  machine = {
    host_id  = local.builds[each.key].host_id
    build_id = local.builds[each.key].id
    bmc      = local.machines[each.key].bmc
    power    = coalesce(each.value.power, var.power)
  }
}
