terraform {
  required_providers {
    foreman = { source = "terraform.local/metal/foreman" }
  }
}

variable "hostgroup" { type = string }
variable "machines" { type = map(object({ mac = string, bmc_address = string, serial = string })) }

variable "comment" {
  type    = string
  default = null
}

data "foreman_hostgroup" "rack" { title = var.hostgroup }

resource "foreman_host" "node" {
  for_each     = var.machines
  name         = each.key
  comment      = var.comment
  hostgroup_id = data.foreman_hostgroup.rack.id
  parameters   = {}
  interfaces   = { eno1 = { mac = each.value.mac, primary = true, provision = true } }
}

resource "foreman_build_token" "node" {
  for_each = var.machines
  host_id  = foreman_host.node[each.key].id
  bmc      = { address = each.value.bmc_address, serial = each.value.serial }
  triggers = { release = "1" }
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
