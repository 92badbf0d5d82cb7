resource "foreman_katello_activation_key" "web" {
  name                     = "web"
  content_view_id          = foreman_katello_promotion.production.content_view_id
  lifecycle_environment_id = foreman_katello_promotion.production.lifecycle_environment_id
  host_collection_ids      = [foreman_katello_host_collection.web.id]
  content_overrides        = { (foreman_katello_repository.baseos.content_label) = true }
}
