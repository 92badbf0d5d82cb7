data "foreman_katello_lifecycle_environment" "library" {
  name = "Library"
}
