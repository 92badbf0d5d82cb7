data "foreman_webhook" "cmdb" {
  name = "CMDB"
}
