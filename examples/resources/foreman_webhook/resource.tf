variable "cmdb_password" {
  type      = string
  ephemeral = true
}

resource "foreman_webhook" "cmdb" {
  name                = "CMDB"
  event               = "host_created"
  target_url          = "https://cmdb.example.net/hosts"
  user                = "foreman"
  password_wo         = var.cmdb_password
  password_wo_version = 1
}
