data "foreman_computeresource" "kvm" {
  name = "kvm01"
}

data "foreman_image" "rocky" {
  compute_resource_id = data.foreman_computeresource.kvm.id
  name                = "Rocky 9"
}
