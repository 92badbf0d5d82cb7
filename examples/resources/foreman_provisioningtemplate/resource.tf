data "foreman_operatingsystem" "rocky" {
  title = "Rocky 9"
}

data "foreman_templatekind" "provision" {
  name = "provision"
}

resource "foreman_provisioningtemplate" "kickstart" {
  name                = "Site kickstart"
  template_kind_id    = data.foreman_templatekind.provision.id
  operatingsystem_ids = [data.foreman_operatingsystem.rocky.id]
  locked              = true
  template            = <<-EOT
    url --url <%= medium_uri %>
    <%= @host.diskLayout %>
    <%= snippet 'Site post-install' %>
  EOT
}
