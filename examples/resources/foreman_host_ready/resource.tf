# Waits for each install of the token, and then for SSH.
resource "foreman_host_ready" "node01" {
  host_id  = foreman_build_token.node01.host_id
  build_id = foreman_build_token.node01.id
  healthy  = { tcp_port = 22 }
  timeouts = { create = "45m", update = "45m" }
}
