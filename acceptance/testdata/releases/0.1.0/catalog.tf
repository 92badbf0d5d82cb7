# The test declares the variables. The organization and the location are those that a new Foreman has.
provider "foreman" {
  url             = var.foreman_url
  username        = var.foreman_username
  password        = var.foreman_password
  organization_id = 1
  location_id     = 2
  bmc             = { username = var.bmc_username, password = var.bmc_password }
}

# One of each catalog type. Foreman starts empty, so the hosts are built on these.

# A pending build must still be pending whenever the test runs: 100 years.
resource "foreman_setting" "token_duration" {
  name  = "token_duration"
  value = 52560000
}

resource "foreman_organization" "research" {
  name        = "Research"
  description = "The research cluster"
}

resource "foreman_location" "berlin" {
  name       = "Berlin"
  parameters = { time-zone = "Europe/Berlin" }
}

resource "foreman_architecture" "arm" {
  name = "aarch64"
}

resource "foreman_model" "r650" {
  name = "PowerEdge R650"
  info = "1U, two sockets"
}

resource "foreman_httpproxy" "outbound" {
  name = "outbound"
  url  = "http://outbound.example.test:3128"
}

resource "foreman_smartproxy" "rack" {
  name = "proxy.example.test"
  url  = "https://proxy.example.test:8443"
}

resource "foreman_realm" "example" {
  name           = "EXAMPLE.TEST"
  realm_type     = "FreeIPA"
  realm_proxy_id = foreman_smartproxy.rack.id
}

resource "foreman_domain" "rack" {
  name       = "rack.example.test"
  parameters = { ntp-server = "ntp.example.test" }
}

resource "foreman_domain" "imported" {
  name = "imported.example.test"
}

resource "foreman_subnet" "rack" {
  name       = "rack"
  network    = "192.0.2.0"
  cidr       = 24
  gateway    = "192.0.2.1"
  ipam       = "Internal DB"
  from       = "192.0.2.10"
  to         = "192.0.2.99"
  domain_ids = [foreman_domain.rack.id]
}

resource "foreman_media" "rocky" {
  name      = "Rocky site mirror"
  path      = "http://mirror.example.test/rocky/$major/BaseOS/$arch/os"
  os_family = "Redhat"
}

resource "foreman_partitiontable" "whole_disk" {
  name      = "Whole disk"
  os_family = "Redhat"
  layout    = "zerombr\nautopart\n"
}

resource "foreman_operatingsystem" "rocky" {
  name            = "Rocky"
  major           = "9"
  family          = "Redhat"
  architectures   = [foreman_architecture.arm.id]
  media           = [foreman_media.rocky.id]
  partitiontables = [foreman_partitiontable.whole_disk.id]
}

locals {
  templates = {
    provision = "%post\ncurl --request POST '<%= foreman_url('built') %>'\n%end\n"
    user_data = "#cloud-config\nphone_home:\n  url: <%= foreman_url('built') %>\n"
  }
}

data "foreman_templatekind" "kind" {
  for_each = local.templates
  name     = each.key
}

resource "foreman_provisioningtemplate" "site" {
  for_each            = local.templates
  name                = "Site ${each.key}"
  template            = each.value
  template_kind_id    = data.foreman_templatekind.kind[each.key].id
  operatingsystem_ids = [foreman_operatingsystem.rocky.id]
}

resource "foreman_provisioningtemplate" "locked" {
  name     = "Site post-install"
  template = "echo done\n"
  snippet  = true
  locked   = true

  # The recording creates and deletes the first template several times, so that one cannot be locked.
  depends_on = [foreman_provisioningtemplate.site]
}

resource "foreman_defaulttemplate" "site" {
  for_each                = local.templates
  operatingsystem_id      = foreman_operatingsystem.rocky.id
  templatekind_id         = data.foreman_templatekind.kind[each.key].id
  provisioningtemplate_id = foreman_provisioningtemplate.site[each.key].id
}

resource "foreman_templateinput" "disk" {
  template_id   = foreman_provisioningtemplate.site["provision"].id
  name          = "disk"
  input_type    = "variable"
  variable_name = "install_disk"
}

resource "foreman_hostgroup" "rack" {
  name                     = "rack"
  architecture_id          = foreman_architecture.arm.id
  domain_id                = foreman_domain.rack.id
  subnet_id                = foreman_subnet.rack.id
  operatingsystem_id       = foreman_operatingsystem.rocky.id
  medium_id                = foreman_media.rocky.id
  ptable_id                = foreman_partitiontable.whole_disk.id
  parameters               = { guest_workers = "2" }
  root_password_wo         = "made-up-root-password"
  root_password_wo_version = 1

  depends_on = [foreman_defaulttemplate.site, foreman_setting.token_duration]
}

resource "foreman_hostgroup" "web" {
  name = "web"
}

resource "foreman_global_parameter" "servers" {
  name           = "time_servers"
  parameter_type = "array"
  value          = jsonencode(["a.example.test", "b.example.test"])
}

resource "foreman_parameter" "join_token" {
  hostgroup_id     = foreman_hostgroup.rack.id
  name             = "join_token"
  hidden_value     = true
  value_wo         = "made-up-join-token"
  value_wo_version = 1
}

resource "foreman_computeresource" "kvm" {
  name       = "kvm"
  hypervisor = "Libvirt"
  url        = "test:///default"
}

resource "foreman_computeprofile" "small" {
  name = "small"

  compute_attributes {
    compute_resource_id = foreman_computeresource.kvm.id
    vm_attrs = {
      cpus               = 2
      memory             = 2 * 1024 * 1024 * 1024
      volumes_attributes = jsonencode({ 0 = { pool_name = "default-pool", capacity = "10G" } })
    }
  }
}

resource "foreman_image" "rocky" {
  compute_resource_id = foreman_computeresource.kvm.id
  name                = "Rocky 9"
  uuid                = "/default-pool/rocky9.qcow2"
  operatingsystem_id  = foreman_operatingsystem.rocky.id
  architecture_id     = foreman_architecture.arm.id
  username            = "root"
  user_data           = true
}

resource "foreman_user" "deploy" {
  login               = "deploy"
  mail                = "deploy@example.test"
  password_wo         = "made-up-user-password"
  password_wo_version = 1
}

resource "foreman_usergroup" "operators" {
  name     = "operators"
  user_ids = [foreman_user.deploy.id]
}
