locals {
  # For a token with for_each, use the resource itself.
  tokens = { node01 = foreman_build_token.node01 }
}

# Waits for each install of these tokens, and then for SSH.
resource "foreman_hosts_ready" "rack" {
  hosts = {
    for name, token in local.tokens : name => {
      host_id  = token.host_id
      build_id = token.id
      healthy  = { tcp_port = 22 }
    }
  }
  timeouts = { create = "45m", update = "45m" }
}
