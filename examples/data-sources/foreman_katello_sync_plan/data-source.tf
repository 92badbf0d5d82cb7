data "foreman_katello_sync_plan" "nightly" {
  name = "Nightly"
}
