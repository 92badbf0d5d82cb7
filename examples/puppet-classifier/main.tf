# A machine that something else makes, and that Foreman only classifies for Puppet.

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

data "foreman_hostgroup" "nodes" {
  title = var.hostgroup
}

# Managed, so that Foreman looks after the certificate, and removes it with the host.
resource "foreman_host" "node" {
  name               = "app01"
  hostgroup_id       = data.foreman_hostgroup.nodes.id
  environment_id     = var.environment_id
  puppet_class_ids   = var.puppet_class_ids
  puppet_proxy_id    = var.puppet_proxy_id
  puppet_ca_proxy_id = var.puppet_proxy_id
  interfaces         = { eth0 = { mac = var.mac } }
}

# Build mode removes the host's old certificate and has the Puppet CA sign the next one. Nothing is booted.
resource "foreman_build_token" "signing" {
  count   = var.sign_certificate ? 1 : 0
  host_id = foreman_host.node.id
  boot    = "none"
}

output "built_url" {
  description = "What the machine calls after its first Puppet run, to end build mode."
  value       = one(foreman_build_token.signing[*].built_url)
  sensitive   = true
}
