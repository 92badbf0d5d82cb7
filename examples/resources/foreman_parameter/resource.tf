variable "join_token" {
  type      = string
  sensitive = true
  ephemeral = true
}

data "foreman_hostgroup" "metal" {
  title = "metal"
}

resource "foreman_parameter" "join_token" {
  hostgroup_id     = data.foreman_hostgroup.metal.id
  name             = "join_token"
  hidden_value     = true
  value_wo         = var.join_token
  value_wo_version = 1
}
