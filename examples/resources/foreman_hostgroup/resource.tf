variable "root_password" {
  type      = string
  sensitive = true
  ephemeral = true
}

data "foreman_hostgroup" "metal" {
  title = "metal"
}

resource "foreman_hostgroup" "storage" {
  name                     = "storage"
  parent_id                = data.foreman_hostgroup.metal.id
  pxe_loader               = "Grub2 UEFI"
  parameters               = { role = "storage" }
  root_password_wo         = var.root_password
  root_password_wo_version = 1
}
