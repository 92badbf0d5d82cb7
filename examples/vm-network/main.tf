# A VM that Foreman creates, and that installs over the network.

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

data "foreman_hostgroup" "vms" {
  title = var.hostgroup
}

data "foreman_computeresource" "libvirt" {
  name = var.compute_resource
}

# The record and the VM, which is created stopped. The hypervisor chooses the MACs.
resource "foreman_host" "vm" {
  name                = "vm01"
  hostgroup_id        = data.foreman_hostgroup.vms.id
  compute_resource_id = data.foreman_computeresource.libvirt.id

  compute_attributes = jsonencode({
    cpus               = 2
    memory             = 4 * 1024 * 1024 * 1024
    volumes_attributes = { 0 = { pool_name = "default-pool", capacity = "20G", format_type = "qcow2" } }
  })

  interfaces = {
    eth0 = { primary = true, compute_attributes = { type = "network", network = "default" } }
    eth1 = { compute_attributes = { type = "network", network = "storage" } }
  }
}

# With no bmc, the token boots the VM through Foreman.
resource "foreman_build_token" "vm" {
  host_id         = foreman_host.vm.id
  triggers        = { release = var.release }
  allow_reinstall = var.reinstall
}

resource "foreman_host_ready" "vm" {
  host_id  = foreman_build_token.vm.host_id
  build_id = foreman_build_token.vm.id
}

# Restarts the VM once for each new value.
resource "foreman_reboot" "vm" {
  host_id  = foreman_host_ready.vm.host_id
  triggers = { kernel = var.kernel }
}

resource "foreman_power_state" "vm" {
  host_id = foreman_reboot.vm.host_id
  state   = var.power
}

output "macs" {
  description = "The MAC address of each NIC."
  value       = { for identifier, nic in foreman_host.vm.interfaces : identifier => nic.mac }
}
