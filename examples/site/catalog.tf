# What the hosts are built from. A real site also names its smart proxies on the
# subnet (dhcp_id, tftp_id), and has templates that suit its machines.

resource "foreman_domain" "rack" {
  name = "rack7.example.net"
}

resource "foreman_subnet" "rack" {
  name       = "rack7"
  network    = "192.0.2.0"
  cidr       = 24
  gateway    = "192.0.2.1"
  ipam       = "Internal DB"
  from       = "192.0.2.10"
  to         = "192.0.2.250"
  domain_ids = [foreman_domain.rack.id]
}

data "foreman_architecture" "x86_64" {
  name = "x86_64"
}

resource "foreman_media" "rocky" {
  name      = "Rocky site mirror"
  path      = "http://mirror.example.net/rocky/$major/BaseOS/$arch/os"
  os_family = "Redhat"
}

resource "foreman_partitiontable" "whole_disk" {
  name      = "Whole disk"
  os_family = "Redhat"
  layout    = <<-EOT
    zerombr
    clearpart --all --initlabel
    autopart
  EOT
}

resource "foreman_operatingsystem" "rocky" {
  name            = "Rocky"
  major           = "9"
  family          = "Redhat"
  architectures   = [data.foreman_architecture.x86_64.id]
  media           = [foreman_media.rocky.id]
  partitiontables = [foreman_partitiontable.whole_disk.id]
}

locals {
  # By template kind.
  templates = {
    PXEGrub2  = "grub.cfg.erb"
    provision = "kickstart.erb"
  }
}

data "foreman_templatekind" "rocky" {
  for_each = local.templates
  name     = each.key
}

resource "foreman_provisioningtemplate" "rocky" {
  for_each            = local.templates
  name                = "Site ${each.key}"
  template            = file("${path.module}/${each.value}")
  template_kind_id    = data.foreman_templatekind.rocky[each.key].id
  operatingsystem_ids = [foreman_operatingsystem.rocky.id]
}

resource "foreman_defaulttemplate" "rocky" {
  for_each                = local.templates
  operatingsystem_id      = foreman_operatingsystem.rocky.id
  templatekind_id         = data.foreman_templatekind.rocky[each.key].id
  provisioningtemplate_id = foreman_provisioningtemplate.rocky[each.key].id
}

resource "foreman_hostgroup" "metal" {
  name                     = "metal"
  domain_id                = foreman_domain.rack.id
  subnet_id                = foreman_subnet.rack.id
  architecture_id          = data.foreman_architecture.x86_64.id
  operatingsystem_id       = foreman_operatingsystem.rocky.id
  medium_id                = foreman_media.rocky.id
  ptable_id                = foreman_partitiontable.whole_disk.id
  pxe_loader               = "Grub2 UEFI"
  root_password_wo         = var.root_password
  root_password_wo_version = 1

  # Nothing else refers to the templates, and no machine may boot before they are in place.
  depends_on = [foreman_defaulttemplate.rocky]
}

resource "foreman_hostgroup" "storage" {
  name       = "storage"
  parent_id  = foreman_hostgroup.metal.id
  parameters = { role = "storage" }
}
