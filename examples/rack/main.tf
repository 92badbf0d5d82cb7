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

data "foreman_hostgroup" "rack" {
  title = var.hostgroup
}

# The record. Editing it never arms a build and never touches power.
resource "foreman_host" "node" {
  for_each     = var.machines
  name         = each.key
  comment      = "rack 7"
  hostgroup_id = data.foreman_hostgroup.rack.id
  parameters   = { role = "storage" }
  interfaces   = { eno1 = { mac = each.value.mac, primary = true, provision = true } }
}

# One install for each value of triggers. A machine in use is erased only with allow_reinstall.
resource "foreman_build_token" "node" {
  for_each        = var.machines
  host_id         = foreman_host.node[each.key].id
  bmc             = { address = each.value.bmc_address, serial = each.value.serial }
  triggers        = { release = lookup(var.releases, each.key, var.release) }
  allow_reinstall = contains(var.reinstall, each.key)
}

# Waits until the install has finished.
resource "foreman_host_ready" "node" {
  for_each = var.machines
  host_id  = foreman_build_token.node[each.key].host_id
  build_id = foreman_build_token.node[each.key].id
}

# Keeps the machine on.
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
