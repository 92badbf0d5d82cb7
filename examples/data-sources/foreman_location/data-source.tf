data "foreman_location" "berlin" {
  title = "Europe/Berlin"
}
