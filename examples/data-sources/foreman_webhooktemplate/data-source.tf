data "foreman_webhooktemplate" "cmdb" {
  name = "CMDB"
}
