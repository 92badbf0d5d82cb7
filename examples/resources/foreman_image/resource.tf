data "foreman_computeresource" "kvm" {
  name = "kvm01"
}

data "foreman_operatingsystem" "rocky" {
  title = "Rocky 9"
}

data "foreman_architecture" "x86_64" {
  name = "x86_64"
}

resource "foreman_image" "rocky" {
  compute_resource_id = data.foreman_computeresource.kvm.id
  name                = "Rocky 9"
  uuid                = "/var/lib/libvirt/images/rocky9.qcow2"
  operatingsystem_id  = data.foreman_operatingsystem.rocky.id
  architecture_id     = data.foreman_architecture.x86_64.id
  username            = "root"
  user_data           = true
}
