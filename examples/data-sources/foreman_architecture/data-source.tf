data "foreman_architecture" "x86_64" {
  name = "x86_64"
}
