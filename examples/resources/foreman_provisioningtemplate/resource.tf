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
  template            = <<-EOT
    url --url <%= medium_uri %>
    <%= @host.diskLayout %>
    <%= snippet_if_exists 'Site post-install' %>
  EOT
}
