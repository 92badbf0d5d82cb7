data "foreman_operatingsystem" "rocky" {
  title = "Rocky 9"
}

data "foreman_templatekind" "provision" {
  name = "provision"
}

# It must be linked to the operating system.
data "foreman_provisioningtemplate" "kickstart" {
  name = "Site kickstart"
}

resource "foreman_defaulttemplate" "kickstart" {
  operatingsystem_id      = data.foreman_operatingsystem.rocky.id
  templatekind_id         = data.foreman_templatekind.provision.id
  provisioningtemplate_id = data.foreman_provisioningtemplate.kickstart.id
}
