data "foreman_puppetclass" "ntp" {
  name = "ntp"
}

data "foreman_smartclassparameter" "servers" {
  puppetclass_id = data.foreman_puppetclass.ntp.id
  parameter      = "servers"
}
