data "foreman_global_parameter" "ssh_keys" {
  name = "remote_execution_ssh_keys"
}
