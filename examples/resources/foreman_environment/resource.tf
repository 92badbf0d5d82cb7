resource "foreman_environment" "staging" {
  name = "staging"
}
