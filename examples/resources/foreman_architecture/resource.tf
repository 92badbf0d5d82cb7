resource "foreman_architecture" "arm" {
  name = "aarch64"
}
