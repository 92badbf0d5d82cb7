resource "foreman_setting" "token_duration" {
  name  = "token_duration"
  value = 120
}
