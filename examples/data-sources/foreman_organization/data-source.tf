data "foreman_organization" "research" {
  title = "Research"
}
