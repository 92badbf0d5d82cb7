resource "foreman_webhooktemplate" "cmdb" {
  name     = "CMDB"
  template = "<%= payload({ name: @object.name }, with_defaults: false) -%>"
}
