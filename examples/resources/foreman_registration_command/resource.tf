resource "foreman_registration_command" "web01" {
  hostgroup_id = data.foreman_hostgroup.web.id
  packages     = ["chrony"]

  # A new image replaces the VM, which then needs a command that has not expired.
  triggers = { image = var.image }
}

locals {
  user_data = "#!/bin/bash\n${foreman_registration_command.web01.command}\n"
}
