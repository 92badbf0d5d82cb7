data "foreman_hostgroup" "metal" {
  title = "metal"
}

data "foreman_parameter" "role" {
  hostgroup_id = data.foreman_hostgroup.metal.id
  name         = "role"
}
