# Mistakes that no single resource can see. Each machine's foreman_host refuses its own.

locals {
  names_by_mac = { for name, address in local.addresses : coalesce(address.mac, name) => name... }
  names_by_bmc = { for name, address in local.addresses : coalesce(address.bmc_key, "none of ${name}") => name... }

  namesakes = {
    for name, address in local.addresses : name => {
      mac = local.names_by_mac[coalesce(address.mac, name)]
      bmc = local.names_by_bmc[coalesce(address.bmc_key, "none of ${name}")]
    }
  }

  problems = {
    for name, machine in local.machines : name => compact([
      local.own[name].mac != null ? "" : "${name} has no mac. Give that of the NIC that it boots from.",
      machine.adopt || machine.hostgroup != null || machine.hostgroup_id != null ? "" :
      "${name} has no host group. Set hostgroup or hostgroup_id, for it or for the rack.",
      !(machine.adopt && (contains(var.erase, name) || local.own[name].if_in_use == "erase")) ? "" :
      "${name} is to be both adopted and erased. Choose one.",
      !machine.retire || machine.bmc.serial != null ? "" : "${name} is to be retired and has no serial, which is the consent to erase it.",
      machine.power != "unmanaged" || local.own[name].power_on_destroy == null ? "" : "${name} has power_on_destroy, which needs power.",
    ])
  }

  # These are apart from the others, because one unknown address makes them all unknown.
  duplicates = {
    for name, names in local.namesakes : name => compact([
      length(names.mac) == 1 ? "" : "${join(" and ", names.mac)} have the same MAC address.",
      length(names.bmc) == 1 ? "" :
      "${join(" and ", names.bmc)} have the same BMC. If it serves several machines, end each address in its own /redfish/v1/Systems/ID.",
    ])
  }
}

check "consent_is_for_each_machine" {
  assert {
    condition     = var.if_in_use != "erase"
    error_message = "if_in_use = \"erase\" lets the rack erase any machine that is added to it, now or later. Name the machines in erase instead."
  }
}
