data "foreman_environment" "staging" {
  name = "staging"
}
