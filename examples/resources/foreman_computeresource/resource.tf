variable "vcenter_password" {
  type      = string
  sensitive = true
  ephemeral = true
}

resource "foreman_computeresource" "vcenter" {
  name                = "vcenter"
  hypervisor          = "Vmware"
  server              = "vcenter.example.net"
  datacenter          = "Main"
  user                = "foreman@vsphere.local"
  password_wo         = var.vcenter_password
  password_wo_version = 1
}
