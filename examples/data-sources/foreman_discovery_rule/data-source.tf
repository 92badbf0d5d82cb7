data "foreman_discovery_rule" "large" {
  name = "large"
}
