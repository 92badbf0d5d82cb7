# Servers that install from an ISO, for a network with no PXE. Their BMCs must speak Redfish.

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
  machines = { for name, machine in var.machines : name => machine if startswith(machine.bmc_address, "redfish") }
}

data "foreman_hostgroup" "edge" {
  title = var.hostgroup
}

resource "foreman_host" "node" {
  for_each     = local.machines
  name         = each.key
  hostgroup_id = data.foreman_hostgroup.edge.id
  interfaces   = { eno1 = { mac = each.value.mac, primary = true, provision = true } }
}

# Puts the image in the BMC's virtual drive, arms the host, and boots from that drive once.
resource "foreman_build_token" "node" {
  for_each = local.machines
  host_id  = foreman_host.node[each.key].id
  bmc      = { address = each.value.bmc_address }
  boot     = "iso"
  iso_url  = var.iso_url
  triggers = { release = var.release }
}

# The image is ejected once the installer has had time to finish.
resource "foreman_host_ready" "node" {
  for_each = local.machines
  host_id  = foreman_build_token.node[each.key].host_id
  build_id = foreman_build_token.node[each.key].id
}
