locals {
  untouched   =   "foreman_host.record.name"
}

output "references" {
  sensitive = true
  value = {
    one      = foreman_host.storage["a"].interfaces["ipmi"].ip
    by_key   = foreman_host.storage["b"].interfaces["bond0"].fqdn
    loop     = { for key, host in foreman_host.storage : host.fqdn => host.interfaces["bond0"].mac }
    splat    = values(foreman_host.storage)[*].interfaces["bond0"].ip
    names    = foreman_host.edge.*.fqdn
    dynamic  = values(foreman_host.edge[length(var.nics) - 1].interfaces)[0].ip
    all      = values(foreman_host.mixed.interfaces)[*].mac
    method   = foreman_host.record.provision_method
    group    = foreman_hostgroup.metal.name
    stranger = [for host in var.nics : host.name]
  }
}

resource "terraform_data" "inventory" {
  for_each = foreman_host.storage
  input    = "${each.value.fqdn} ${each.value.interfaces["bond0"].ip}"
}
