data "foreman_katello_lifecycle_environment" "library" {
  name = "Library"
}

resource "foreman_katello_lifecycle_environment" "test" {
  name     = "Test"
  prior_id = data.foreman_katello_lifecycle_environment.library.id
}

resource "foreman_katello_lifecycle_environment" "production" {
  name     = "Production"
  prior_id = foreman_katello_lifecycle_environment.test.id
}
