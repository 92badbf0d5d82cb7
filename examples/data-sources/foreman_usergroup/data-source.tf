data "foreman_usergroup" "operators" {
  name = "operators"
}
