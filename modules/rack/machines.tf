# Works out each machine's settings from its own and the rack's.
#
# A value may be unknown in a plan. A for expression that filtered on one would make the
# whole rack unknown, so settings are overlaid key by key.

locals {
  rack_inputs = {
    hostgroup          = var.hostgroup
    hostgroup_id       = var.hostgroup_id
    operatingsystem_id = var.operatingsystem_id
    medium_id          = var.medium_id
    comment            = var.comment
    parameters         = var.parameters
    parameter_types    = var.parameter_types
    interface          = var.interface
    interfaces         = var.interfaces
    host               = var.host
    bmc                = var.bmc
    bios               = var.bios
    release            = var.release
    triggers           = var.triggers
    boot               = var.boot
    boot_mode          = var.boot_mode
    iso_url            = var.iso_url
    shutdown           = var.shutdown
    grace_period       = var.grace_period
    console            = var.console
    rollout            = var.rollout
    healthy            = var.healthy
    before_install     = var.before_install
    after_install      = var.after_install
    power              = var.power
    power_on_destroy   = var.power_on_destroy
    timeouts           = var.timeouts
  }
}

module "rack_settings" {
  source  = "./settings"
  typed   = { "the rack" = local.rack_inputs }
  written = { "the rack" = local.rack_inputs }
}

module "machine_settings" {
  source  = "./settings"
  typed   = var.machines
  written = var.machines
  lists   = { adopt = var.adopt, erase = var.erase, reinstall = var.reinstall, retire = keys(var.retire) }
}

locals {
  rack = module.rack_settings.typed["the rack"]
  own  = module.machine_settings.typed

  # An inventory that is not read by csv-inventory has empty strings for its empty cells.
  blank_means_unset = ["release", "hostgroup", "interface", "power"]
  overlaid = {
    for name, own in local.own : name => merge(
      { for key, value in own : key => value == null ? local.rack[key] : value },
      { for key in local.blank_means_unset : key => own[key] == null || own[key] == "" ? local.rack[key] : own[key] },
    )
  }
}

data "foreman_hostgroup" "group" {
  for_each = toset(compact(concat([var.hostgroup], [for own in local.own : own.hostgroup])))
  title    = each.key
}

data "foreman_addresses" "node" {
  for_each          = local.own
  name              = each.key
  typed_mac         = each.value.mac
  typed_bmc_address = each.value.bmc_address
  bmc_protocol      = var.bmc_protocol
}

locals {
  # The one reference to these instances: see main.tf.
  addresses = data.foreman_addresses.node
  groups    = data.foreman_hostgroup.group

  machines = {
    for name, machine in local.overlaid : name => merge(machine, {
      name   = name
      mac    = local.addresses[name].mac
      adopt  = contains(var.adopt, name)
      retire = contains(keys(var.retire), name)

      hostgroup_id    = local.own[name].hostgroup_id != null || machine.hostgroup == null ? machine.hostgroup_id : local.groups[machine.hostgroup].id
      parameters      = merge(local.rack.parameters, local.own[name].parameters)
      parameter_types = merge(local.rack.parameter_types, machine.parameter_types)
      triggers        = merge(local.rack.triggers, machine.triggers, { release = machine.release })
      host            = { for key, value in machine.host : key => value != null ? value : local.rack.host[key] }
      timeouts        = { for key, value in machine.timeouts : key => value != null ? value : local.rack.timeouts[key] }
      interfaces = {
        for identifier, nic in merge(local.rack.interfaces, machine.interfaces) : identifier => {
          for key, value in nic : key => value == null && contains(keys(local.rack.interfaces), identifier) ? local.rack.interfaces[identifier][key] : value
        }
      }
      bmc = merge(local.bmcs[name], {
        address          = local.addresses[name].bmc_address
        credentials      = machine.bmc_credentials != null ? machine.bmc_credentials : local.bmcs[name].credentials
        serial           = machine.serial != null ? machine.serial : local.bmcs[name].serial
        replaces         = machine.replaces != null ? machine.replaces : local.bmcs[name].replaces
        require_identity = machine.require_identity != null ? machine.require_identity : local.bmcs[name].require_identity
        fingerprint      = machine.fingerprint != null ? machine.fingerprint : local.bmcs[name].fingerprint
      })

      bios = {
        enabled     = concat([for bios in reverse(local.bioses[name]) : bios.enabled if bios.enabled != null], [local.has_bios[name]])[0]
        attributes  = { for key, value in merge(local.bioses[name][*].attributes...) : key => value if value != null }
        secure_boot = try(coalesce(reverse(local.bioses[name])[*].secure_boot...), null)
        boot_first = [
          for entry in concat([for bios in reverse(local.bioses[name]) : bios.boot_first if bios.boot_first != null], [[]])[0] :
          { mac = entry.mac == "{mac}" ? local.addresses[name].mac : entry.mac, name = entry.name }
        ]
      }

      allow_reinstall = machine.allow_reinstall == true || contains(var.reinstall, name)
      if_in_use       = contains(var.erase, name) ? "erase" : machine.if_in_use != null ? machine.if_in_use : var.if_in_use
      takes_turn      = machine.rollout != null || machine.before_install != null || machine.after_install != null
      healthy = machine.healthy == null ? null : merge(machine.healthy, {
        tcp_address = machine.health_address != null ? machine.health_address : machine.healthy.tcp_address
        tcp_port    = machine.health_port != null ? machine.health_port : machine.healthy.tcp_port
        http_url    = machine.healthy.http_url == null ? null : replace(machine.healthy.http_url, "{name}", name)
      })
      power          = machine.power != null ? machine.power : contains(var.adopt, name) || machine.boot == "none" ? "unmanaged" : "on"
      declares_power = machine.power != null || machine.boot == "none"
    })
  }

  # The rack's bios and then the machine's own, of those that are set.
  bioses   = { for name, own in local.own : name => concat(local.rack.bios[*], own.bios[*]) }
  has_bios = { for name, own in local.own : name => length(contains(var.adopt, name) ? own.bios[*] : local.bioses[name]) > 0 }

  bmcs = { for name, own in local.own : name => { for key, value in own.bmc : key => value != null ? value : local.rack.bmc[key] } }
}
