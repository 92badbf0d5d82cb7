# A VM that is cloned from an image, and configured through its user data.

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

data "foreman_hostgroup" "parent" {
  title = var.hostgroup
}

data "foreman_computeresource" "libvirt" {
  name = var.compute_resource
}

data "foreman_image" "cloud" {
  compute_resource_id = data.foreman_computeresource.libvirt.id
  name                = var.image
}

data "foreman_templatekind" "user_data" {
  name = "user_data"
}

# The group declares the guest properties, with their defaults.
resource "foreman_hostgroup" "web" {
  name       = "web"
  parent_id  = data.foreman_hostgroup.parent.id
  parameters = { guest_motd = "Welcome", guest_workers = "2" }
}

# On VMware, use vmware-guestinfo.erb.
resource "foreman_provisioningtemplate" "user_data" {
  name                = "Guest properties for cloud-init"
  template            = file("${path.module}/cloud-init.erb")
  template_kind_id    = data.foreman_templatekind.user_data.id
  operatingsystem_ids = [data.foreman_image.cloud.operatingsystem_id]
  hostgroup_ids       = [foreman_hostgroup.web.id]
}

# Foreman clones and starts the VM as it creates the host, so there is no build token.
resource "foreman_host" "vm" {
  name             = "web01"
  hostgroup_id     = foreman_hostgroup.web.id
  image_id         = data.foreman_image.cloud.id
  guest_properties = var.guest_properties
  interfaces       = { eth0 = { compute_attributes = { type = "network", network = "default" } } }

  # Only a qcow2 volume can have an image behind it.
  compute_attributes = jsonencode({
    cpus               = 2
    volumes_attributes = { 0 = { pool_name = "default-pool", capacity = "20G", format_type = "qcow2" } }
  })

  depends_on = [foreman_provisioningtemplate.user_data]
}

# Waits until the guest has called Foreman. Add healthy = { tcp_port = 22 } to wait for SSH too.
resource "foreman_host_ready" "vm" {
  host_id = foreman_host.vm.id
}

output "address" {
  description = "The VM's IP address."
  value       = foreman_host.vm.ip
}
