output "machines" {
  description = "The id, fqdn, ip, mac, bmc_address and release of each machine. Whatever uses this waits for the installs."
  value = {
    for name, machine in local.machines : name => {
      id          = local.builds[name].host_id
      fqdn        = local.builds[name].fqdn
      ip          = local.builds[name].ip
      mac         = machine.mac
      bmc_address = machine.bmc.address
      release     = machine.release
    }
  }
  depends_on = [module.ready]

  precondition {
    condition     = length(setsubtract(var.reinstall, keys(var.machines))) == 0
    error_message = "reinstall names ${join(" and ", setsubtract(var.reinstall, keys(var.machines)))}, but the rack has no such machine."
  }
}
