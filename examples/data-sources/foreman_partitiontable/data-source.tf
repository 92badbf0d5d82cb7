data "foreman_partitiontable" "whole_disk" {
  name = "Whole disk"
}
