# Foreman refuses an input for a locked template.
data "foreman_provisioningtemplate" "kickstart" {
  name = "Site kickstart"
}

resource "foreman_templateinput" "disk" {
  template_id   = data.foreman_provisioningtemplate.kickstart.id
  name          = "disk"
  input_type    = "variable"
  variable_name = "install_disk"
}
