data "foreman_puppetclass" "ntp" {
  name = "ntp"
}

data "foreman_smartclassparameter" "servers" {
  puppetclass_id = data.foreman_puppetclass.ntp.id
  parameter      = "servers"
}

data "foreman_override_value" "servers" {
  smart_class_parameter_id = data.foreman_smartclassparameter.servers.id
  match                    = { type = "domain", value = "example.net" }
}
