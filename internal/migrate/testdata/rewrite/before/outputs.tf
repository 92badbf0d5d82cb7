locals {
  untouched   =   "foreman_host.record.name"
}

output "references" {
  sensitive = true
  value = {
    one      = foreman_host.storage["a"].interfaces_attributes[1].ip
    by_key   = foreman_host.storage["b"].interfaces_attributes.0.name
    loop     = { for key, host in foreman_host.storage : host.name => host.interfaces_attributes[0].mac }
    splat    = values(foreman_host.storage)[*].interfaces_attributes[0].ip
    names    = foreman_host.edge.*.name
    dynamic  = foreman_host.edge[length(var.nics) - 1].interfaces_attributes[0].ip
    all      = foreman_host.mixed.interfaces_attributes[*].mac
    method   = foreman_host.record.method
    group    = foreman_hostgroup.metal.name
    stranger = [for host in var.nics : host.name]
  }
}

resource "terraform_data" "inventory" {
  for_each = foreman_host.storage
  input    = "${each.value.name} ${each.value.interfaces_attributes[0].ip}"
}
