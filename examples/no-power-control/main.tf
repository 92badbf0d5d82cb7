# Servers that have no BMC. The apply arms them, and then waits until someone has booted each from the network.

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
}

data "foreman_hostgroup" "bench" {
  title = var.hostgroup
}

resource "foreman_host" "node" {
  for_each     = var.machines
  name         = each.key
  hostgroup_id = data.foreman_hostgroup.bench.id
  interfaces   = { eno1 = { mac = each.value.mac, primary = true, provision = true } }
}

# Arms the host and sends no power command. Its next boot from the network erases it.
resource "foreman_build_token" "node" {
  for_each = var.machines
  host_id  = foreman_host.node[each.key].id
  boot     = "none"
  triggers = { release = var.release }
}

# Leave this out for an apply that ends as soon as the hosts are armed.
resource "foreman_host_ready" "node" {
  for_each = var.machines
  host_id  = foreman_build_token.node[each.key].host_id
  build_id = foreman_build_token.node[each.key].id
  timeouts = { create = "4h", update = "4h" }
}
