data "foreman_katello_content_view" "base" {
  name = "Base"
}
