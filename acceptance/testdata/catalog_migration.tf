# A configuration for terraform-coop/foreman, less its passwords, which loads unchanged.

data "foreman_architecture" "it" { name = "x86_64" }

resource "foreman_architecture" "it" { name = "aarch64" }
resource "foreman_model" "it" { name = "R650" }
resource "foreman_usergroup" "it" { name = "ops" }
resource "foreman_user" "it" { login = "deploy" }

resource "foreman_domain" "it" {
  name       = "example.test"
  parameters = { ntp = "ntp.example.test" }
}

resource "foreman_subnet" "it" {
  name         = "rack7"
  network      = "192.0.2.0"
  mask         = "255.255.255.0"
  network_type = "IPv4"
  ipam         = "None"
  boot_mode    = "DHCP"
  mtu          = 1500
  domain_ids   = [foreman_domain.it.id]
}

resource "foreman_smartproxy" "it" {
  name = "proxy"
  url  = "http://proxy.test"
}

resource "foreman_httpproxy" "it" {
  name = "web"
  url  = "http://web.test"
}

resource "foreman_media" "it" {
  name = "mirror"
  path = "http://mirror.test"
}

resource "foreman_partitiontable" "it" {
  name   = "plain"
  layout = "autopart"
}

resource "foreman_operatingsystem" "it" {
  name          = "Rocky"
  major         = "9"
  architectures = [foreman_architecture.it.id]
  media         = [foreman_media.it.id]
}

resource "foreman_provisioningtemplate" "it" {
  name                = "kickstart"
  template            = "text"
  template_kind_id    = 6
  operatingsystem_ids = [foreman_operatingsystem.it.id]
  hostgroup_ids       = [foreman_hostgroup.it.id] # was a template_combinations_attributes block
}

resource "foreman_defaulttemplate" "it" {
  operatingsystem_id      = foreman_operatingsystem.it.id
  provisioningtemplate_id = foreman_provisioningtemplate.it.id
  templatekind_id         = 6
}

resource "foreman_templateinput" "it" {
  template_id = foreman_provisioningtemplate.it.id # is new
  name        = "disk"
  input_type  = "fact"
  fact_name   = "disk"
  default     = "sda"
}

resource "foreman_hostgroup" "it" {
  name      = "metal"
  domain_id = foreman_domain.it.id
}

resource "foreman_parameter" "it" {
  hostgroup_id = foreman_hostgroup.it.id
  name         = "role"
  value        = "storage"
}

resource "foreman_global_parameter" "it" {
  name  = "site"
  value = "one"
}

resource "foreman_computeresource" "it" {
  name       = "kvm"
  hypervisor = "Libvirt"
  url        = "test:///default"
}

resource "foreman_computeprofile" "it" {
  name = "small"
  compute_attributes {
    compute_resource_id = foreman_computeresource.it.id
    vm_attrs            = { cpus = 2, volumes_attributes = jsonencode({ 0 = { capacity = "10G" } }) }
  }
}

resource "foreman_image" "it" {
  name                = "rocky"
  uuid                = "/images/rocky"
  username            = "root"
  compute_resource_id = foreman_computeresource.it.id
  operatingsystem_id  = foreman_operatingsystem.it.id
  architecture_id     = foreman_architecture.it.id
}
