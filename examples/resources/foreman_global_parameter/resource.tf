resource "foreman_global_parameter" "ssh_keys" {
  name           = "remote_execution_ssh_keys"
  parameter_type = "array"
  value          = jsonencode(["ssh-ed25519 AAAA... ops@example.net"])
}
