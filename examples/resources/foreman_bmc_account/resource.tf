variable "ops_password" {
  type      = string
  sensitive = true
  ephemeral = true
}

resource "foreman_bmc_account" "ops" {
  bmc                 = { address = "redfish://192.0.2.11" }
  username            = "ops"
  role                = "Operator"
  password_wo         = var.ops_password
  password_wo_version = 1
}
