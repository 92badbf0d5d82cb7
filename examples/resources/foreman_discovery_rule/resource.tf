data "foreman_hostgroup" "web" {
  title = "web"
}

resource "foreman_discovery_rule" "large" {
  name          = "large"
  search        = "cpu_count > 32"
  hostgroup_ids = data.foreman_hostgroup.web.id
  max_count     = 4
  enabled       = true # with the setting discovery_auto, Foreman then installs what matches
}
