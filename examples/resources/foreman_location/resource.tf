resource "foreman_location" "berlin" {
  name       = "Berlin"
  parameters = { time-zone = "Europe/Berlin" }
}
