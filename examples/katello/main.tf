# From a repository to a promoted view, and to hosts that install from it and register.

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

resource "foreman_katello_product" "os" {
  name = "OS"
}

resource "foreman_katello_repository" "os" {
  for_each        = toset(["BaseOS", "AppStream"])
  name            = each.key
  product_id      = foreman_katello_product.os.id
  content_type    = "yum"
  url             = "${var.mirror}/${each.key}/x86_64/os/"
  download_policy = "on_demand"
}

resource "foreman_katello_sync" "os" {
  for_each      = foreman_katello_repository.os
  repository_id = each.value.id
  triggers      = { month = var.month }
}

resource "foreman_katello_content_view" "base" {
  name           = "Base"
  repository_ids = [for repository in foreman_katello_repository.os : repository.id]
}

# A new version after each sync.
resource "foreman_katello_publication" "base" {
  content_view_id = foreman_katello_content_view.base.id
  triggers        = { for name, sync in foreman_katello_sync.os : name => sync.id }
}

data "foreman_katello_lifecycle_environment" "library" {
  name = "Library"
}

resource "foreman_katello_lifecycle_environment" "production" {
  name     = "Production"
  prior_id = data.foreman_katello_lifecycle_environment.library.id
}

resource "foreman_katello_promotion" "production" {
  content_view_id          = foreman_katello_content_view.base.id
  lifecycle_environment_id = foreman_katello_lifecycle_environment.production.id
  version_id               = foreman_katello_publication.base.version_id
}

resource "foreman_katello_activation_key" "production" {
  name                     = "production"
  content_view_id          = foreman_katello_promotion.production.content_view_id
  lifecycle_environment_id = foreman_katello_promotion.production.lifecycle_environment_id
  content_overrides        = { for repository in foreman_katello_repository.os : repository.content_label => true }
}

data "foreman_hostgroup" "rack" {
  title = var.hostgroup
}

resource "foreman_hostgroup" "production" {
  name                     = "production"
  parent_id                = data.foreman_hostgroup.rack.id
  content_source_id        = var.content_source_id
  content_view_id          = foreman_katello_promotion.production.content_view_id
  lifecycle_environment_id = foreman_katello_promotion.production.lifecycle_environment_id
  kickstart_repository_id  = foreman_katello_repository.os["BaseOS"].id
  # Foreman's stock templates register with this key during the install.
  parameters = { kt_activation_keys = foreman_katello_activation_key.production.name }
}

resource "foreman_host" "node" {
  for_each     = var.machines
  name         = each.key
  hostgroup_id = foreman_hostgroup.production.id
  interfaces   = { eno1 = { mac = each.value.mac, primary = true, provision = true } }
}

# The content is not among its triggers, so a new month reinstalls nothing.
resource "foreman_build_token" "node" {
  for_each = var.machines
  host_id  = foreman_host.node[each.key].id
  bmc      = { address = each.value.bmc_address, serial = each.value.serial }
  triggers = { install = "1" }
}

resource "foreman_host_ready" "node" {
  for_each = var.machines
  host_id  = foreman_build_token.node[each.key].host_id
  build_id = foreman_build_token.node[each.key].id
}
