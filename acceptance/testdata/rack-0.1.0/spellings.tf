# Brings the MAC and BMC addresses of an inventory to one spelling, so that two
# lines for the same hardware can be told.

locals {
  typed_macs = { for name, machine in var.machines : name => lower(trimspace(machine.mac)) }

  # Null where the text is no MAC address. Only six separate groups may leave out leading zeros.
  macs = {
    for name, mac in local.typed_macs : name => (
      can(regex("^[0-9a-f]{1,2}([-:. ][0-9a-f]{1,2}){5}$", mac))
      ? join(":", [for group in regexall("[0-9a-f]+", mac) : substr("0${group}", -2, 2)])
      : can(regex("^([0-9a-f]{2}[-:. ]?){5}[0-9a-f]{2}$", mac)) ? join(":", regexall("[0-9a-f]{2}", mac)) : null
    )
  }

  # Address plans give a prefix length, and pad every number to three digits so that they sort.
  bmc_texts = {
    for name, machine in var.machines : name => try(
      join(".", [for group in regex("^(\\d{3})\\.(\\d{3})\\.(\\d{3})\\.(\\d{3})(?:/\\d+)?$", trimspace(machine.bmc_address)) : parseint(group, 10)]),
      replace(trimspace(machine.bmc_address), "/^([0-9.]+|[0-9A-Fa-f:]*:[0-9A-Fa-f:]*)/\\d+$/", "$1"),
    )
  }

  typed_bmcs = {
    for name, text in local.bmc_texts : name => regex("^(?:(?P<scheme>[A-Za-z+]+)://)?(?P<authority>[^/?#]*)(?P<path>[^?#]*)", text)
  }

  web_schemes   = { https = "redfish", http = "redfish+http" }
  port_schemes  = { "623" = "ipmi", "443" = "redfish" }
  default_ports = { ipmi = "623", redfish = "443", "redfish+http" = "80" }

  bmc_parts = {
    for name, bmc in local.typed_bmcs : name => {
      scheme = (
        bmc.scheme != null
        ? lookup(local.web_schemes, lower(bmc.scheme), lower(bmc.scheme))
        : var.bmc_protocol == "ipmi" && startswith(lower(bmc.path), "/redfish/") ? "redfish"
        : try(local.port_schemes[regex("^(?:[^:]*|\\[.*\\]):(\\d+)$", bmc.authority)[0]], var.bmc_protocol)
      )
      # Without brackets, an IPv6 address can have no port.
      authority = lower(can(regex("^[^\\[@]*:[^@]*:[^@]*$", bmc.authority)) ? "[${bmc.authority}]" : bmc.authority)
      # An address copied from a browser ends in some page of the BMC's own, which says nothing.
      path = (
        can(regex("(?i)^/redfish/v1/?(systems/?)?$", bmc.path)) || can(regex("(?i)^https?$", bmc.scheme)) && !can(regex("(?i)^/redfish/", bmc.path))
        ? ""
        : trimsuffix(bmc.path, "/")
      )
    }
  }

  bmc_addresses = {
    for name, bmc in local.bmc_parts :
    name => "${bmc.scheme}://${trimsuffix(bmc.authority, ":${lookup(local.default_ports, bmc.scheme, "")}")}${bmc.path}"
  }

  # One BMC answers on several protocols. Only its port or its system path makes it another machine's.
  bmc_identities = {
    for name, address in local.bmc_addresses : name => address == "foreman://" ? name : lower(split("://", address)[1])
  }

  names_by_mac = { for name, mac in local.macs : coalesce(mac, name) => name... }
  names_by_bmc = { for name, identity in local.bmc_identities : identity => name... }
}
