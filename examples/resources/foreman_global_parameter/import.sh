# By id or name.
terraform import foreman_global_parameter.ssh_keys remote_execution_ssh_keys
