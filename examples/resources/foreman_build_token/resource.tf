resource "foreman_build_token" "node01" {
  host_id = foreman_host.node01.id
  bmc     = { address = "redfish://node01-bmc.example.net" }

  # Each change asks for one install. Erasing a machine that is in use also needs allow_reinstall.
  triggers        = { release = "2026.1" }
  allow_reinstall = false
}
