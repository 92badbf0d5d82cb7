# A VM that another provider creates, and that tells Foreman on its first boot that it is built.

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

data "foreman_hostgroup" "apps" {
  title = var.hostgroup
}

# The record comes first, so the MAC is chosen here and given to the VM.
resource "foreman_host" "app" {
  name         = "app01"
  hostgroup_id = data.foreman_hostgroup.apps.id
  interfaces   = { eth0 = { mac = "02:00:5e:00:53:10", primary = true, provision = true } }
}

# Arms the host and boots nothing. built_url keeps its value after the install, so the VM is not replaced.
resource "foreman_build_token" "app" {
  host_id  = foreman_host.app.id
  boot     = "none"
  triggers = { release = var.release }
}

# Stands for the other provider's VM, which would make this call from its user data.
resource "terraform_data" "vm" {
  input            = { mac = foreman_host.app.mac }
  triggers_replace = foreman_build_token.app.built_url

  provisioner "local-exec" {
    # The token goes through standard input, to stay off the command line.
    command     = "printf 'url = \"%s\"' \"$BUILT_URL\" | curl --fail --silent --show-error --config - --data ''"
    environment = { BUILT_URL = foreman_build_token.app.built_url }
  }
}

resource "foreman_host_ready" "app" {
  host_id    = foreman_build_token.app.host_id
  build_id   = foreman_build_token.app.id
  depends_on = [terraform_data.vm]
}
