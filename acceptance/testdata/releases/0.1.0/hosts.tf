# Odd machines have IPMI, and even ones Redfish.

variable "comment" {
  default = "as released"
}

variable "release" {
  default = "1"
}

locals {
  bmc = { for name, machine in var.machines : name => { address = machine.bmc_address, serial = machine.serial } }
}

resource "foreman_host" "metal" {
  for_each     = toset(["node01", "node02", "node03", "node04", "node05", "node06"])
  name         = each.key
  comment      = var.comment
  hostgroup_id = foreman_hostgroup.rack.id
  interfaces   = { eno1 = { mac = var.machines[each.key].mac } }
}

# Installed over IPMI and over Redfish.
resource "foreman_build_token" "installed" {
  for_each        = toset(["node01", "node02"])
  host_id         = foreman_host.metal[each.key].id
  bmc             = local.bmc[each.key]
  triggers        = { release = var.release }
  allow_reinstall = true
}

resource "foreman_host_ready" "installed" {
  for_each = foreman_build_token.installed
  host_id  = each.value.host_id
  build_id = each.value.id
}

resource "foreman_power_state" "installed" {
  for_each = foreman_host_ready.installed
  host_id  = each.value.host_id
  bmc      = local.bmc[each.key]
  state    = "on"
}

resource "foreman_reboot" "installed" {
  for_each = foreman_host_ready.installed
  host_id  = each.value.host_id
  bmc      = local.bmc[each.key]
  triggers = { kernel = "5.14" }
}

# node03 was running already.
resource "foreman_build_token" "adopted" {
  host_id   = foreman_host.metal["node03"].id
  bmc       = local.bmc.node03
  if_in_use = "adopt"
  triggers  = { release = "1" }
}

resource "foreman_host_ready" "adopted" {
  host_id  = foreman_build_token.adopted.host_id
  build_id = foreman_build_token.adopted.id
}

resource "foreman_build_token" "record_only" {
  host_id     = foreman_host.metal["node04"].id
  bmc         = local.bmc.node04
  record_only = true
}

# Armed, and left for someone else to boot.
resource "foreman_build_token" "pending" {
  host_id  = foreman_host.metal["node05"].id
  boot     = "none"
  triggers = { release = "1" }
}

resource "foreman_build_token" "iso" {
  host_id  = foreman_host.metal["node06"].id
  bmc      = local.bmc.node06
  boot     = "iso"
  iso_url  = "http://mirror.example.test/boot.iso"
  rollout  = { group = "rack", max_parallel = 1 }
  triggers = { release = "1" }
}

resource "foreman_host_ready" "iso" {
  host_id  = foreman_build_token.iso.host_id
  build_id = foreman_build_token.iso.id
}

# node07 was installed before Terraform knew it, and is erased with consent.
resource "foreman_host" "imported" {
  name         = "node07"
  comment      = var.comment
  hostgroup_id = foreman_hostgroup.rack.id
}

resource "foreman_build_token" "erased" {
  host_id   = foreman_host.imported.id
  bmc       = local.bmc.node07
  if_in_use = "erase"
  triggers  = { release = "1" }
}

resource "foreman_host_ready" "erased" {
  host_id  = foreman_build_token.erased.host_id
  build_id = foreman_build_token.erased.id
}

# A BMC with no host.
resource "foreman_power_state" "spare" {
  bmc   = { address = var.machines.node08.bmc_address }
  state = "off"
}

# No resource reaches this host's power, so its BMC's address is never dialled.
resource "foreman_host" "bonded" {
  name         = "bonded"
  comment      = var.comment
  hostgroup_id = foreman_hostgroup.rack.id
  model_id     = foreman_model.r650.id

  parameters                   = { role = "storage", replicas = "3", disks = jsonencode(["sda", "sdb"]) }
  parameter_types              = { replicas = "integer", disks = "array" }
  secret_parameters_wo         = { luks_key = "made-up-key" }
  secret_parameters_wo_version = 1
  root_password_wo             = "made-up-host-password"
  root_password_wo_version     = 1

  interfaces = {
    eno1 = { mac = "02:00:5e:00:53:01" }
    eno2 = { mac = "02:00:5e:00:53:02" }
    bond0 = {
      type             = "bond"
      mac              = "02:00:5e:00:53:01"
      mode             = "802.3ad"
      attached_devices = ["eno1", "eno2"]
      primary          = true
      provision        = true
    }
    "bond0.7" = { attached_to = "bond0", tag = 7 }
    bmc = {
      type                = "bmc"
      ip                  = "127.0.0.1"
      managed             = false
      username            = "foreman"
      password_wo         = "made-up-bmc-password"
      password_wo_version = 1
    }
  }
}

resource "foreman_host" "unmanaged" {
  name    = "printer.example.test"
  comment = var.comment
  managed = false
}

resource "foreman_host" "vm" {
  name                = "vm"
  comment             = var.comment
  hostgroup_id        = foreman_hostgroup.rack.id
  compute_resource_id = foreman_computeresource.kvm.id
  compute_profile_id  = foreman_computeprofile.small.id
  compute_attributes  = jsonencode({ cpus = 4 })
  interfaces          = { eth0 = { compute_attributes = { type = "network", network = "default" } } }
}

resource "foreman_build_token" "vm" {
  host_id  = foreman_host.vm.id
  triggers = { release = "1" }
}

resource "foreman_host_ready" "vm" {
  host_id  = foreman_build_token.vm.host_id
  build_id = foreman_build_token.vm.id
}

resource "foreman_power_state" "vm" {
  host_id = foreman_host_ready.vm.host_id
  state   = "on"
}

resource "foreman_host" "clone" {
  name               = "clone"
  comment            = var.comment
  hostgroup_id       = foreman_hostgroup.rack.id
  image_id           = foreman_image.rocky.id
  compute_profile_id = foreman_computeprofile.small.id
  guest_properties   = { guest_workers = "8" }
  interfaces         = { eth0 = { compute_attributes = { type = "network", network = "default" } } }
}

resource "foreman_host_ready" "clone" {
  host_id = foreman_host.clone.id
}

resource "foreman_registration_command" "web" {
  hostgroup_id = foreman_hostgroup.web.id
  packages     = ["chrony"]
  triggers     = { image = "1" }
}

resource "foreman_registered_host" "web" {
  name         = "web.example.test"
  machine_id   = "machine-1"
  comment      = var.comment
  hostgroup_id = foreman_hostgroup.web.id
  parameters   = { role = "web" }

  # The machine registered with this operating system, which Foreman will not delete before the host.
  depends_on = [foreman_hostgroup.rack]
}
