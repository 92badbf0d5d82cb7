resource "foreman_organization" "research" {
  name        = "Research"
  description = "The research cluster"
}
