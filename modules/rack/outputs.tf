output "machines" {
  description = "The id, fqdn, ip, mac, bmc_address and release of each machine. Whatever uses this waits for the installs."
  value = {
    for name, host in foreman_host.node : name => {
      id          = host.id
      fqdn        = host.fqdn
      ip          = host.interfaces[coalesce(var.machines[name].interface, var.interface)].ip
      mac         = local.macs[name]
      bmc_address = local.bmc_addresses[name]
      release     = coalesce(var.machines[name].release, var.release)
    } if contains(keys(var.machines), name)
  }
  depends_on = [foreman_power_state.node]

  precondition {
    condition     = length(setsubtract(var.reinstall, keys(var.machines))) == 0
    error_message = "reinstall names ${join(" and ", setsubtract(var.reinstall, keys(var.machines)))}, but the rack has no such machine."
  }
}
