import {
  to       = foreman_host.node01
  identity = { id = 42 }
}

resource "foreman_host" "node01" {
  name         = "node01"
  hostgroup_id = 3
}
