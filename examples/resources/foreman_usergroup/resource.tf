data "foreman_user" "deploy" {
  login = "deploy"
}

resource "foreman_usergroup" "operators" {
  name     = "operators"
  user_ids = [data.foreman_user.deploy.id]
}
