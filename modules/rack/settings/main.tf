# Gives the rack's inputs their types. Only the rack module calls this.
#
# Terraform drops, in silence, a key that an object's type does not have. So the rack takes its
# inputs untyped, and this module compares their keys before and after the conversion.

variable "typed" {
  description = "Every key that a machine can have. One that has no comment is the argument of that name on the resource."
  type = map(object({
    # The hardware
    mac              = optional(string) # of the NIC that it boots from; required
    bmc_address      = optional(string) # without it, the host's BMC interface is used
    bmc_credentials  = optional(string) # this and the next four are short for keys of bmc
    serial           = optional(string)
    replaces         = optional(string)
    require_identity = optional(bool)
    fingerprint      = optional(string)
    bmc = optional(object({
      ca_certificate   = optional(string)
      cipher_suite     = optional(number)
      credentials      = optional(string)
      fingerprint      = optional(string)
      insecure         = optional(bool)
      legacy_tls       = optional(bool)
      privilege        = optional(string)
      replaces         = optional(string)
      require_identity = optional(bool)
      serial           = optional(string)
      timeout          = optional(string)
    }), {})

    # foreman_host
    hostgroup          = optional(string) # a title
    hostgroup_id       = optional(number)
    operatingsystem_id = optional(number)
    medium_id          = optional(number)
    comment            = optional(string)
    parameters         = optional(map(string), {})
    parameter_types    = optional(map(string), {})
    moved_macs         = optional(set(string))
    ip                 = optional(string) # of the primary interface
    interface          = optional(string) # the identifier of the NIC that has mac
    interfaces = optional(map(object({
      attached_devices = optional(list(string))
      attached_to      = optional(string)
      bmc_provider     = optional(string)
      bond_options     = optional(string)
      domain_id        = optional(number)
      ip               = optional(string)
      ip6              = optional(string)
      mac              = optional(string)
      managed          = optional(bool)
      mode             = optional(string)
      mtu              = optional(number)
      name             = optional(string)
      primary          = optional(bool)
      provision        = optional(bool)
      subnet6_id       = optional(number)
      subnet_id        = optional(number)
      tag              = optional(string)
      type             = optional(string)
      username         = optional(string)
      virtual          = optional(bool)
    })), {})
    host = optional(object({
      architecture_id    = optional(number)
      config_group_ids   = optional(set(number))
      disk               = optional(string)
      domain_id          = optional(number)
      enabled            = optional(bool)
      environment_id     = optional(number)
      location_id        = optional(number)
      managed            = optional(bool)
      model_id           = optional(number)
      organization_id    = optional(number)
      owner_id           = optional(number)
      owner_type         = optional(string)
      provision_method   = optional(string)
      ptable_id          = optional(number)
      puppet_ca_proxy_id = optional(number)
      puppet_class_ids   = optional(set(number))
      puppet_proxy_id    = optional(number)
      pxe_loader         = optional(string)
      realm_id           = optional(number)
      subnet6_id         = optional(number)
      subnet_id          = optional(number)

      ansible_role_ids            = optional(list(number))
      content_source_id           = optional(number)
      content_view_environment_id = optional(number)
      content_view_id             = optional(number)
      kickstart_repository_id     = optional(number)
      lifecycle_environment_id    = optional(number)
    }), {})

    # foreman_bios
    bios = optional(object({
      enabled     = optional(bool)
      attributes  = optional(map(string), {}) # a null drops one of the rack's
      secure_boot = optional(bool)
      boot_first  = optional(list(object({ mac = optional(string), name = optional(string) })))
    }))

    # foreman_build_token
    release         = optional(string)          # its first trigger
    triggers        = optional(map(string), {}) # any others
    allow_reinstall = optional(bool)
    if_in_use       = optional(string)
    record_only     = optional(bool)
    boot            = optional(string)
    boot_mode       = optional(string)
    iso_url         = optional(string)
    shutdown        = optional(string)
    grace_period    = optional(string)
    console         = optional(bool)
    before_install  = optional(list(string))
    after_install   = optional(list(string))
    rollout         = optional(object({ group = string, max_parallel = number, skip = optional(list(string)) }))
    health_address  = optional(string) # where healthy is set, this and the next replace its tcp_address and tcp_port
    health_port     = optional(number)
    healthy = optional(object({
      ca_certificate   = optional(string)
      command          = optional(list(string))
      foreman_report   = optional(bool)
      http_url         = optional(string)
      insecure         = optional(bool)
      installer_report = optional(bool)
      tcp_address      = optional(string)
      tcp_port         = optional(number)
    }))

    # foreman_power_state
    power             = optional(string) # its state, or unmanaged
    power_on_destroy  = optional(string) # its on_destroy
    allow_while_armed = optional(bool)

    timeouts = optional(object({
      host  = optional(string)
      bios  = optional(string)
      build = optional(string)
      ready = optional(string)
      power = optional(string)
    }), {})
  }))
}

variable "written" {
  description = "The same value, as it was written."
  type        = any
}

variable "lists" {
  description = "The inputs that name machines."
  type        = map(set(string))
  default     = {}
}

locals {
  objects = flatten([
    for name, typed in var.typed : [
      [{ where = name, written = var.written[name], typed = typed }],
      [
        for key in ["bmc", "bios", "host", "rollout", "healthy", "timeouts"] :
        { where = "${key} of ${name}", written = var.written[name][key], typed = typed[key] } if contains(keys(var.written[name]), key)
      ],
      [
        for identifier, nic in typed.interfaces :
        { where = "interface ${identifier} of ${name}", written = var.written[name].interfaces[identifier], typed = nic }
      ],
      [
        for index, entry in flatten([for bios in typed.bios[*] : coalesce(bios.boot_first, [])]) :
        { where = "boot_first of ${name}", written = var.written[name].bios.boot_first[index], typed = entry }
      ],
    ]
  ])

  unknown_keys = flatten([
    # [*] skips a null. Comparing with null would make the result sensitive if any value inside is.
    for object in local.objects : [
      for key in setsubtract(flatten([for written in object.written[*] : keys(written)]), flatten([for typed in object.typed[*] : keys(typed)])) :
      "${object.where}: there is no key \"${key}\". The keys are ${join(", ", keys(object.typed))}."
    ]
  ])

  unknown_names = flatten([
    for input, names in var.lists : [for name in setsubtract(names, keys(var.typed)) : "${input} names ${name}, but the rack has no such machine."]
  ])
}

# Every resource depends on this, so that not even a run with -target gets past a misspelling.
output "typed" {
  value = var.typed

  precondition {
    condition     = length(local.unknown_keys) == 0
    error_message = join("\n", local.unknown_keys)
  }

  precondition {
    condition     = length(local.unknown_names) == 0
    error_message = join("\n", local.unknown_names)
  }
}
