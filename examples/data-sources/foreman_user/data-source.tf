data "foreman_user" "deploy" {
  login = "deploy"
}
