data "foreman_computeresource" "kvm" {
  name = "kvm01"
}

resource "foreman_computeprofile" "small" {
  name = "small"

  compute_attributes {
    compute_resource_id = data.foreman_computeresource.kvm.id
    vm_attrs = {
      cpus               = 2
      memory             = 4 * 1024 * 1024 * 1024
      volumes_attributes = jsonencode({ 0 = { pool_name = "default", capacity = "20G" } })
    }
  }
}
