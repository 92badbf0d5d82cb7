terraform {
  required_providers {
    foreman = {
      source                = "terraform.local/metal/foreman" # the community's
      configuration_aliases = [foreman.dmz]
    }
  }
}

provider "foreman" {
  url         = "https://foreman.${var.site}.example.net" # the main one
  username    = "terraform"
  password    = "s3cr3t-api" # was s3cr3t-old
  insecure    = var.site == "test"
  location_id = 6
}

provider "foreman" {
  alias    = "dmz"
  url      = "${var.protocol}://${var.site}"
  kerberos = {}
}

variable "site" {   default = "a"   }
variable "protocol" { default = "https" }
variable "root_password" { default = null }
variable "bmc_password" { default = "s3cr3t-default" }
variable "model_id" { default = 0 }
variable "fqdn" { default = null }
variable "nics" {
  default = [{ name = "eno1", mac = "02:00:00:00:00:01", primary = true, under = [] }]
}

# The storage nodes.
resource "foreman_host" "storage" {
  for_each = { a = "02:00:00:00:01:0a", b = "02:00:00:00:01:0b" }

  name         = "storage-${each.key}"
  hostgroup_id = foreman_hostgroup.metal.id
  # always

  root_password_wo         = var.root_password
  root_password_wo_version = var.root_password == null ? null : 1

  interfaces = {
    # Uplinks.
    bond0 = {
      type             = "bond"
      mac              = each.value # as on the label
      attached_devices = ["eno1", "eno2"]
      primary          = true
      managed          = true
    }
    // Out of band.
    ipmi = {
      type     = "bmc"
      username = "root"
      # password = "s3cr3t-commented"
      password_wo         = var.bmc_password
      password_wo_version = 1
      managed             = false
    } # the BMC
    "bond0.7" = { managed = false }
    eno1      = { managed = false }
    eno2      = { managed = false }
  }

  parameters = {
    role   = "storage"
    db_dsn = "s3cr3t-parameter"
  }

  lifecycle {
    ignore_changes = [interfaces["ipmi"].password_wo_version, root_password_wo_version, comment]
  }

  provisioner "local-exec" {
    when    = destroy
    command = "echo ${self.fqdn} ${self.interfaces["bond0"].ip}"
  }
}

# With record_only, this takes machines as they are and never installs one.
# Remove that after the first apply, so that new hosts are installed.
resource "foreman_build_token" "storage" {
  for_each    = foreman_host.storage
  host_id     = each.value.id
  triggers    = { install = "1" }
  record_only = true
  bmc         = { address = "foreman://" }
}

resource "foreman_host" "edge" {
  provider                 = foreman.dmz
  count                    = 2
  name                     = "edge${count.index}"
  root_password_wo         = <<-EOT
    s3cr3t-heredoc
  EOT
  root_password_wo_version = 1

  # One for each NIC.
  interfaces = {
    for nic_key, nic in var.nics :
    (nic.name) => {
      mac              = lookup(nic, "mac", null) # may be left out
      primary          = nic_key == 0
      name             = (nic_key == 0) == true ? null : "edge${count.index}-${nic_key}"
      type             = try(nic.type, "interface")
      attached_devices = try(coalescelist(regexall("[^, ]+", try(nic.members, null))), null)
      managed          = true
    }
  }
}

# With record_only, this takes machines as they are and never installs one.
# Remove that after the first apply, so that new hosts are installed.
resource "foreman_build_token" "edge" {
  provider    = foreman.dmz
  count       = length(foreman_host.edge)
  host_id     = foreman_host.edge[count.index].id
  triggers    = { install = "1" }
  record_only = true
  boot        = "none"
}

resource "foreman_host" "mixed" {
  name     = coalesce(var.fqdn, "mixed")
  model_id = var.model_id == 0 ? null : var.model_id

  interfaces = merge(
    {
      "bond${var.site}" = {
        type             = "bond"
        attached_devices = try(coalescelist(regexall("[^, ]+", join(",", var.nics[*].name))), null)
        primary          = true
        managed          = false
      }
    },
    # The members.
    # all of them
    {
      for nic_key, nic in { for nic in var.nics : nic.name => nic } :
      (nic_key) => {
        mac              = nic.mac
        type             = length(nic.under) > 0 ? "bond" : "interface"
        attached_devices = try(coalescelist(regexall("[^, ]+", join(",", nic.under))), null)
        managed          = false
      }
    },
    {
      for nic in var.site == "a" ? [1] : [] :
      "ilo" => {
        type    = "bmc"
        managed = false
      }
    },
  )
}

resource "foreman_host" "record" {
  name    = "printer"
  managed = false
}

resource "foreman_hostgroup" "metal" {
  name             = "metal"
  root_password_wo = "s3cr3t-group"
}

resource "foreman_subnet" "rack" {
  name    = "rack"
  network = "192.0.2.0"
  mask    = "255.255.255.0"
}

resource "foreman_provisioningtemplate" "kickstart" {
  name             = "kickstart"
  template_kind_id = 6
  template         = <<EOT
  keep   =   this


  as it is
EOT

  # all metal
  hostgroup_ids = [foreman_hostgroup.metal.id, 7]
}
