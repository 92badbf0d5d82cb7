data "foreman_katello_activation_key" "web" {
  name = "web"
}
