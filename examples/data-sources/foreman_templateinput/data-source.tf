data "foreman_provisioningtemplate" "kickstart" {
  name = "Site kickstart"
}

data "foreman_templateinput" "disk" {
  template_id = data.foreman_provisioningtemplate.kickstart.id
  name        = "disk"
}
