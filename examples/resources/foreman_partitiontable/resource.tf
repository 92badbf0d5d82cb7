resource "foreman_partitiontable" "whole_disk" {
  name      = "Whole disk"
  os_family = "Redhat"
  layout    = <<-EOT
    zerombr
    clearpart --all --initlabel
    autopart
  EOT
}
