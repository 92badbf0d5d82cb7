terraform {
  required_providers {
    foreman = {
      source                = "Terraform-Coop/foreman" # the community's
      version               = "~> 0.6"
      configuration_aliases = [foreman.dmz]
    }
  }
}

provider "foreman" {
  provider_loglevel   = "DEBUG"
  server_hostname     = "foreman.${var.site}.example.net" # the main one
  client_username     = "terraform"
  client_password     = "s3cr3t-api" # was s3cr3t-old
  client_tls_insecure = var.site == "test"
  organization_id     = -1
  location_id         = 6
}

provider "foreman" {
  alias                 = "dmz"
  server_protocol       = var.protocol
  server_hostname       = var.site
  client_auth_negotiate = true
  client_username       = "unused"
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

  shortname      = "storage-${each.key}"
  hostgroup_id   = foreman_hostgroup.metal.id
  model_id       = 0
  set_build_flag = true # always

  enable_bmc  = true
  retry_count = 5

  root_password = var.root_password

  # Uplinks.
  interfaces_attributes {
    identifier       = "bond0"
    type             = "bond"
    name             = "storage-${each.key}.example.net"
    mac              = each.value # as on the label
    attached_devices = "eno1, eno2"
    primary          = true
    managed          = true
  }

  parameters = {
    role   = "storage"
    db_dsn = "s3cr3t-parameter"
  }

  // Out of band.
  interfaces_attributes {
    identifier = "ipmi"
    type       = "bmc"
    ip         = ""
    username   = "root"
    # password = "s3cr3t-commented"
    password = var.bmc_password
  } # the BMC

  interfaces_attributes { identifier = "bond0.7" }
  interfaces_attributes { identifier = "eno1" }
  interfaces_attributes { identifier = "eno2" }

  lifecycle {
    ignore_changes = [set_build_flag, interfaces_attributes[1].password, root_password, comment]
  }

  provisioner "local-exec" {
    when    = destroy
    command = "echo ${self.name} ${self.interfaces_attributes[0].ip}"
  }
}

resource "foreman_host" "edge" {
  provider                = foreman.dmz
  count                   = 2
  name                    = "edge${count.index}"
  manage_power_operations = false
  root_password           = <<-EOT
    s3cr3t-heredoc
  EOT

  # One for each NIC.
  dynamic "interfaces_attributes" {
    for_each = var.nics
    content {
      identifier       = interfaces_attributes.value.name
      mac              = lookup(interfaces_attributes.value, "mac", "") # may be left out
      primary          = interfaces_attributes.key == 0
      name             = "edge${count.index}-${interfaces_attributes.key}"
      type             = try(interfaces_attributes.value.type, "interface")
      attached_devices = try(interfaces_attributes.value.members, "")
      managed          = true
    }
  }
}

resource "foreman_host" "mixed" {
  name      = var.fqdn
  shortname = "mixed"
  model_id  = var.model_id
  build     = false

  interfaces_attributes {
    identifier       = "bond${var.site}"
    type             = "bond"
    attached_devices = join(",", var.nics[*].name)
    primary          = true
  }
  # The members.
  dynamic "interfaces_attributes" {
    iterator = member
    for_each = { for nic in var.nics : nic.name => nic }
    content {
      identifier       = member.key
      mac              = member.value.mac
      type             = length(member.value.under) > 0 ? "bond" : "interface"
      attached_devices = join(",", member.value.under)
    }
  } # all of them
  dynamic "interfaces_attributes" {
    for_each = var.site == "a" ? [1] : []
    content {
      identifier = "ilo"
      type       = "bmc"
    }
  }
}

resource "foreman_host" "record" {
  name    = "printer"
  managed = false
}

resource "foreman_hostgroup" "metal" {
  name          = "metal"
  parent_id     = 0
  root_password = "s3cr3t-group"
}

resource "foreman_subnet" "rack" {
  name            = "rack"
  network         = "192.0.2.0"
  mask            = "255.255.255.0"
  network_address = "192.0.2.0/24"
  vlanid          = 0
}

resource "foreman_provisioningtemplate" "kickstart" {
  name             = "kickstart"
  template_kind_id = 6
  template         = <<EOT
  keep   =   this


  as it is
EOT

  template_combinations_attributes {
    hostgroup_id = foreman_hostgroup.metal.id # all metal
  }
  template_combinations_attributes {
    hostgroup_id = 7
  }
}
