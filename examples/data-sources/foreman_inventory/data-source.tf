data "foreman_inventory" "rack7" {
  path    = "${path.module}/inventory.csv"
  columns = { "Asset tag" = "serial", "Role" = "parameters.role", "Notes" = "ignore" }
}
