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
  hostgroup_id = data.foreman_hostgroup.rack.id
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

# Waits until all the installs have finished.
resource "foreman_hosts_ready" "rack" {
  hosts = { for name, token in foreman_build_token.node : name => { host_id = token.host_id, build_id = token.id } }
}

# Keeps the machines that are named in var.power on or off.
resource "foreman_power_state" "node" {
  for_each   = var.power
  depends_on = [foreman_hosts_ready.rack]
  host_id    = foreman_host.node[each.key].id
  bmc        = { address = var.machines[each.key].bmc_address, serial = var.machines[each.key].serial }
  state      = each.value
}

output "addresses" {
  description = "The IP address of each machine that has one in Foreman."
  value       = { for name, host in foreman_host.node : name => host.ip if host.ip != null }
}
