terraform {
  required_version = ">= 1.5"
  required_providers {
    foreman = { source = "terraform.local/metal/foreman" }
  }
}

# Modules are repeated, not resources: each reference to a repeated resource
# decodes all its instances, so a plan's work would grow with the square of the rack.
module "build" {
  source      = "./build"
  for_each    = local.own
  machine     = local.machines[each.key]
  shares_wait = local.shares_wait
  problems    = local.problems[each.key]
  duplicates  = local.duplicates[each.key]
}

# Every wait depends on this one value, so all the machines are booted before the
# first wait takes one of Terraform's ten slots.
locals {
  builds = { for name, instance in module.build : name => instance.build }
}

module "ready" {
  source   = "./ready"
  for_each = toset([for name, machine in local.machines : name if machine.power != "unmanaged" && !machine.retire])
  machine  = local.machines[each.key]
  wait     = local.builds[each.key].wait
}

# A count on the power state in ./ready would change its address, so the machines that have none wait here.
module "wait" {
  source   = "./wait"
  for_each = toset([for name, machine in local.machines : name if machine.power == "unmanaged" && !machine.retire])
  wait     = local.builds[each.key].wait
}

# Ten waits would fill Terraform's slots, and it writes the whole state after each. So in a large rack they give way to one wait,
# and their writes and those of the power states fall into the time in which the machines install.
locals {
  shares_wait = coalesce(var.shared_wait, length(local.own) >= 10)
}

resource "foreman_hosts_ready" "rack" {
  count      = local.shares_wait ? 1 : 0
  depends_on = [module.ready]
  hosts      = local.left_to_the_rack
}

# The CLI would quote all of this in each host's error, if it were in the resource.
locals {
  left_to_the_rack = {
    for name, own_wait in merge(module.ready, module.wait) : name => {
      host_id    = local.builds[name].wait.host_id
      build_id   = local.builds[name].wait.build_id
      skip       = own_wait.skipped ? null : true
      healthy    = local.builds[name].wait.healthy
      check_once = local.builds[name].wait.check_once
      console    = local.builds[name].wait.console
      bmc        = local.builds[name].wait.bmc
      timeout    = local.machines[name].timeouts.ready
    }
  }
}

module "retire" {
  source   = "./retire"
  for_each = var.retire
  machine  = local.machines[each.key]
  wipe     = { host_id = local.builds[each.key].host_id, ticket = each.value, operatingsystem_id = var.wipe_operatingsystem_id }
}
