# Machines that another provider creates, and that register themselves on their first boot.

terraform {
  required_version = ">= 1.11" # for ephemeral variables
  required_providers {
    foreman = { source = "terraform.local/metal/foreman" }
  }
}

provider "foreman" {
  url      = var.foreman_url
  username = var.foreman_username
  password = var.foreman_password
}

data "foreman_hostgroup" "web" {
  title = var.hostgroup
}

# A command for each machine: one that is added next month gets a fresh token, and the others stay as they are.
resource "foreman_registration_command" "web" {
  for_each       = var.names
  hostgroup_id   = data.foreman_hostgroup.web.id
  setup_insights = false
  triggers       = { image = var.image }
}

# Stands for the other provider's VM, which would have the command in its user data.
resource "terraform_data" "vm" {
  for_each         = var.names
  triggers_replace = foreman_registration_command.web[each.key].command

  provisioner "local-exec" {
    command = "sh ${path.module}/pretend-to-register.sh"
    environment = {
      NAME         = each.key
      HOSTGROUP_ID = data.foreman_hostgroup.web.id
      COMMAND      = foreman_registration_command.web[each.key].command
    }
  }
}

# Waits for the registration, and for a new one when the VM is replaced. Deletes the record when the VM goes.
resource "foreman_registered_host" "web" {
  for_each   = var.names
  name       = each.key
  machine_id = terraform_data.vm[each.key].id
  comment    = "Web pool"
  parameters = { role = "web" }
}
