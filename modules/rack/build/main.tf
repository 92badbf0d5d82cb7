# Records and boots one machine. Only the rack module calls this.

terraform {
  required_providers {
    foreman = { source = "terraform.local/metal/foreman" }
  }
}

variable "machine" {
  description = "One of the rack's local.machines."
}

variable "shares_wait" {
  description = "Whether the rack has one wait for its machines."
}

variable "problems" {
  description = "What is wrong with its settings."
}

variable "duplicates" {
  description = "The addresses that it shares with other machines."
}

locals {
  declared = var.machine.interfaces

  # An adopted host's interfaces are left as they are, unless it declares some.
  keeps_interfaces = var.machine.adopt && var.machine.interface == null && length(local.declared) == 0

  boot_nic  = coalesce(var.machine.interface, "eno1")
  primary   = concat([for identifier, nic in local.declared : identifier if nic.primary == true], [local.boot_nic])[0]
  provision = concat([for identifier, nic in local.declared : identifier if nic.provision == true], [local.primary])[0]

  # A bond or a bridge has the MAC of its member.
  has_boot_mac = concat(
    [local.boot_nic],
    [for identifier, nic in local.declared : identifier if nic.attached_devices == null ? false : contains(nic.attached_devices, local.boot_nic)],
  )

  # What each interface gets from the machine.
  implied = {
    for identifier in setunion(keys(local.declared), [local.boot_nic]) : identifier => {
      mac       = contains(local.has_boot_mac, identifier) ? var.machine.mac : null
      ip        = identifier == local.primary ? var.machine.ip : null
      primary   = identifier == local.primary && !var.machine.adopt ? true : null
      provision = identifier == local.provision && !var.machine.adopt ? true : null
    }
  }

  interfaces = merge(local.implied, {
    for identifier, nic in local.declared :
    identifier => merge(nic, { for key, value in local.implied[identifier] : key => nic[key] != null ? nic[key] : value })
  })

  timeouts = var.machine.timeouts

  # A count would change the token's address, so a retired machine keeps it. It then follows no release, and takes no turn.
  retire = var.machine.retire

  # A power state that may send a command comes after the machine's own wait. One that only finds the machine on need not.
  only_finds_on    = lower(var.machine.power) == "on" && lower(coalesce(var.machine.boot, "network")) != "none" && var.machine.allow_while_armed != true
  power_needs_wait = var.machine.power != "unmanaged" && !local.only_finds_on
}

resource "foreman_host" "node" {
  name               = var.machine.name
  comment            = var.machine.comment
  hostgroup_id       = var.machine.hostgroup_id
  operatingsystem_id = var.machine.operatingsystem_id
  medium_id          = var.machine.medium_id
  parameters         = var.machine.parameters
  parameter_types    = length(var.machine.parameter_types) == 0 ? null : var.machine.parameter_types
  moved_macs         = var.machine.moved_macs
  interfaces         = [local.interfaces, null][local.keeps_interfaces ? 1 : 0] # a conditional would need one type for all entries

  architecture_id    = var.machine.host.architecture_id
  config_group_ids   = var.machine.host.config_group_ids
  disk               = var.machine.host.disk
  domain_id          = var.machine.host.domain_id
  enabled            = var.machine.host.enabled
  environment_id     = var.machine.host.environment_id
  location_id        = var.machine.host.location_id
  managed            = var.machine.host.managed
  model_id           = var.machine.host.model_id
  organization_id    = var.machine.host.organization_id
  owner_id           = var.machine.host.owner_id
  owner_type         = var.machine.host.owner_type
  provision_method   = var.machine.host.provision_method
  ptable_id          = var.machine.host.ptable_id
  puppet_ca_proxy_id = var.machine.host.puppet_ca_proxy_id
  puppet_class_ids   = var.machine.host.puppet_class_ids
  puppet_proxy_id    = var.machine.host.puppet_proxy_id
  pxe_loader         = var.machine.host.pxe_loader
  realm_id           = var.machine.host.realm_id
  subnet6_id         = var.machine.host.subnet6_id
  subnet_id          = var.machine.host.subnet_id

  ansible_role_ids            = var.machine.host.ansible_role_ids
  content_source_id           = var.machine.host.content_source_id
  content_view_environment_id = var.machine.host.content_view_environment_id
  content_view_id             = var.machine.host.content_view_id
  kickstart_repository_id     = var.machine.host.kickstart_repository_id
  lifecycle_environment_id    = var.machine.host.lifecycle_environment_id

  timeouts = local.timeouts.host == null ? null : { for operation in ["create", "read", "update", "delete"] : operation => local.timeouts.host }

  lifecycle {
    precondition {
      condition     = length(var.problems) == 0
      error_message = join("\n", var.problems)
    }

    precondition {
      condition     = length(var.duplicates) == 0
      error_message = join("\n", var.duplicates)
    }

    precondition {
      condition     = !var.machine.adopt || var.machine.interface != null || length(local.declared) == 0
      error_message = "${var.machine.name} is adopted and has interfaces. Set its interface to the identifier that Foreman has for its mac."
    }

    postcondition {
      condition     = !local.keeps_interfaces ? true : self.mac == var.machine.mac && (var.machine.ip == null || self.ip == var.machine.ip)
      error_message = <<-EOT
        ${var.machine.name} is adopted, and the primary interface of its record does not have the machine's mac and ip. Check them, and that
        the right record is imported. If they are right, or it has no record yet, set its interface to the identifier of the NIC that has them.
      EOT
    }
  }
}

# Terraform compares a reference from one resource to another with that of every other machine. Through a local value it does so once.
locals {
  host_id = foreman_host.node.id
}

resource "foreman_bios" "node" {
  count       = var.machine.bios.enabled ? 1 : 0
  host_id     = local.host_id
  bmc         = var.machine.bmc
  attributes  = var.machine.bios.attributes
  secure_boot = var.machine.bios.secure_boot
  boot_first  = var.machine.bios.boot_first
  timeouts    = local.timeouts.bios == null ? null : { create = local.timeouts.bios, update = local.timeouts.bios }
}

resource "foreman_build_token" "node" {
  depends_on = [foreman_bios.node]

  host_id         = local.host_id
  bmc             = var.machine.bmc
  triggers        = local.retire ? { retired = "true" } : var.machine.triggers
  allow_reinstall = var.machine.allow_reinstall
  if_in_use       = var.machine.if_in_use
  adopt           = var.machine.adopt ? true : null
  record_only     = local.retire ? true : var.machine.record_only
  boot            = var.machine.boot
  boot_mode       = var.machine.boot_mode
  iso_url         = var.machine.iso_url
  shutdown        = var.machine.shutdown
  grace_period    = var.machine.grace_period
  console         = var.machine.console
  rollout         = local.retire ? null : var.machine.rollout
  before_install  = local.retire ? null : var.machine.before_install
  after_install   = local.retire ? null : var.machine.after_install

  # A token with a check waits for it. Outside a turn the wait does that, so that the whole rack boots at once.
  healthy  = var.machine.takes_turn && !local.retire ? var.machine.healthy : null
  timeouts = local.timeouts.build == null ? null : { for operation in ["create", "update", "delete"] : operation => local.timeouts.build }

  lifecycle {
    postcondition {
      condition     = self.adopted != true || var.machine.adopt || var.machine.interface != null && var.machine.declares_power
      error_message = <<-EOT
        ${var.machine.name} was adopted. Outside adopt, the defaults would name its boot interface eno1 and turn it on. Put it back in adopt,
        or set both its interface and its power. That interface becomes the primary one, unless interfaces says otherwise.
      EOT
    }
  }
}

locals {
  # A token from release 0.1.0 has no installs until its next one. What comes after it is left as it is, so that an upgrade changes nothing.
  has_old_token = foreman_build_token.node.installs == null

  # A machine that its rollout skips must not stop the apply here.
  skipped_names = [for name in try(concat(var.machine.rollout.skip), []) : split(".", lower(trimspace(name)))[0]]
  has_checks    = var.machine.healthy != null && !contains(local.skipped_names, split(".", lower(var.machine.name))[0])
}

output "build" {
  value = {
    host_id = local.host_id
    fqdn    = foreman_host.node.fqdn
    ip      = foreman_host.node.ip
    wait = {
      host_id  = local.host_id
      build_id = foreman_build_token.node.id
      console  = var.machine.console
      bmc      = var.machine.console == true || local.has_checks ? var.machine.bmc : null
      timeouts = local.timeouts.ready == null ? null : { create = local.timeouts.ready, update = local.timeouts.ready }

      healthy    = local.has_checks ? var.machine.healthy : null
      check_once = local.has_checks ? true : null

      shared_wait     = var.shares_wait && !local.power_needs_wait ? (local.has_old_token ? null : true) : null
      off_after_build = lower(var.machine.power) == "off" ? (local.has_old_token ? null : foreman_build_token.node.id) : null
    }
  }
}
