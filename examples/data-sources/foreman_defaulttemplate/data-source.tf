data "foreman_operatingsystem" "rocky" {
  title = "Rocky 9"
}

data "foreman_templatekind" "provision" {
  name = "provision"
}

data "foreman_defaulttemplate" "kickstart" {
  operatingsystem_id = data.foreman_operatingsystem.rocky.id
  templatekind_id    = data.foreman_templatekind.provision.id
}
