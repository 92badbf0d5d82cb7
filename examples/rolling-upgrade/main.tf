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
  bmc = {
    username       = var.bmc_username
    password       = var.bmc_password
    ca_certificate = var.bmc_ca_certificate
  }
}

data "foreman_hostgroup" "cluster" {
  title = var.hostgroup
}

resource "foreman_host" "node" {
  for_each     = var.machines
  name         = each.key
  hostgroup_id = data.foreman_hostgroup.cluster.id
  interfaces   = { eno1 = { mac = each.value.mac, primary = true, provision = true } }
}

# Each node takes a turn: drain, install, wait until it is healthy, uncordon.
# After a failure no other node starts, in this apply or in a later one.
resource "foreman_build_token" "node" {
  for_each        = var.machines
  host_id         = foreman_host.node[each.key].id
  bmc             = { address = each.value.bmc_address, serial = each.value.serial }
  triggers        = { release = lookup(var.releases, each.key, var.release) }
  allow_reinstall = var.allow_reinstall

  rollout        = { group = "cluster", max_parallel = var.max_parallel, skip = var.skip }
  before_install = ["sh", "${path.module}/drain.sh"]
  healthy        = { tcp_address = each.value.health_address, tcp_port = each.value.health_port }
  after_install  = ["sh", "${path.module}/uncordon.sh"]

  timeouts = { create = var.turn_timeout, update = var.turn_timeout }
}
