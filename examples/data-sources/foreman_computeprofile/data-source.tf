data "foreman_computeprofile" "small" {
  name = "small"
}
