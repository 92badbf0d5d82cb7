# Give ephemeral.foreman_registration_command.web.command to a write-only attribute or a provisioner.
ephemeral "foreman_registration_command" "web" {
  hostgroup_id   = data.foreman_hostgroup.web.id
  lifetime_hours = 1
}
