resource "foreman_katello_promotion" "test" {
  content_view_id          = foreman_katello_content_view.base.id
  lifecycle_environment_id = foreman_katello_lifecycle_environment.test.id
  version_id               = foreman_katello_publication.base.version_id
}

# This follows Test at once. To hold it back, write a version's id here.
resource "foreman_katello_promotion" "production" {
  content_view_id          = foreman_katello_content_view.base.id
  lifecycle_environment_id = foreman_katello_lifecycle_environment.production.id
  version_id               = foreman_katello_promotion.test.version_id
}
