terraform {
  required_version = ">= 1.5"
  required_providers {
    foreman = { source = "terraform.local/metal/foreman" }
  }
}

data "foreman_architecture" "wipe" {
  name = var.architecture
}

# The family decides only where Foreman looks for the kernel and the initrd.
resource "foreman_media" "wipe" {
  name      = var.name
  path      = var.medium_url
  os_family = "Redhat"

  organization_ids = var.organization_ids
  location_ids     = var.location_ids
}

resource "foreman_partitiontable" "wipe" {
  name      = "${var.name} layout"
  os_family = "Redhat"
  layout    = "# Foreman arms no host without a partition table. The wipe script does not read this one."

  organization_ids = var.organization_ids
  location_ids     = var.location_ids
}

resource "foreman_operatingsystem" "wipe" {
  name            = var.name
  major           = "1"
  family          = "Redhat"
  architectures   = [data.foreman_architecture.wipe.id]
  media           = [foreman_media.wipe.id]
  partitiontables = [foreman_partitiontable.wipe.id]
}

locals {
  files   = "${trimsuffix(var.medium_url, "/")}/images/pxeboot"
  options = "${var.kernel_options} ${var.script_option}=<%= foreman_url('provision') %>"

  # By template kind.
  templates = {
    provision = file("${path.module}/wipe.sh.erb")

    PXELinux = <<-EOT
      DEFAULT wipe
      LABEL wipe
        KERNEL <%= @kernel %>
        APPEND initrd=<%= @initrd %> ${local.options}
        IPAPPEND 2
    EOT

    # GRUB would read the ? and & of a URL as its own.
    PXEGrub2 = <<-EOT
      set default=0
      set timeout=0
      menuentry 'Wipe the disks of <%= @host.name %>' {
        linux <%= @kernel %> ${var.kernel_options} '${var.script_option}=<%= foreman_url('provision') %>' BOOTIF=01-$net_default_mac
        initrd <%= @initrd %>
      }
    EOT

    iPXE = <<-EOT
      #!ipxe
      kernel ${local.files}/vmlinuz initrd=initrd.img ${local.options} BOOTIF=01-$${netX/mac:hexhyp}
      initrd ${local.files}/initrd.img
      boot
    EOT
  }
}

data "foreman_templatekind" "wipe" {
  for_each = local.templates
  name     = each.key
}

resource "foreman_provisioningtemplate" "wipe" {
  for_each            = local.templates
  name                = "${var.name} ${each.key}"
  template            = each.value
  template_kind_id    = data.foreman_templatekind.wipe[each.key].id
  operatingsystem_ids = [foreman_operatingsystem.wipe.id]

  organization_ids = var.organization_ids
  location_ids     = var.location_ids
}

resource "foreman_defaulttemplate" "wipe" {
  for_each                = local.templates
  operatingsystem_id      = foreman_operatingsystem.wipe.id
  templatekind_id         = data.foreman_templatekind.wipe[each.key].id
  provisioningtemplate_id = foreman_provisioningtemplate.wipe[each.key].id
}

output "operatingsystem_id" {
  description = "For the argument of that name of foreman_disk_wipe."
  value       = foreman_operatingsystem.wipe.id
  depends_on  = [foreman_defaulttemplate.wipe]
}
