data "foreman_katello_content_credential" "rocky" {
  name = "Rocky 9"
}
