# Waits for each install of these tokens, and then for SSH. For tokens with for_each, loop over the resource itself.
resource "foreman_hosts_ready" "rack" {
  hosts = {
    for name, token in { node01 = foreman_build_token.node01 } : name => {
      host_id  = token.host_id
      build_id = token.id
      healthy  = { tcp_port = 22 }
    }
  }
  timeouts = { create = "45m", update = "45m" }
}
