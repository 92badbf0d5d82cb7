resource "foreman_katello_publication" "base" {
  content_view_id = foreman_katello_content_view.base.id
  description     = "Monthly update"
  triggers        = { sync = foreman_katello_sync.baseos.id }
}
