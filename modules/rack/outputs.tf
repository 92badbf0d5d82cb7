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
  depends_on = [module.ready, module.wait, foreman_hosts_ready.rack, module.retire]
}

output "bmcs" {
  description = "Each machine's bmc, for a foreman_reboot or another resource beside the module."
  value       = { for name, machine in local.machines : name => machine.bmc }
}
