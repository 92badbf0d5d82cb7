data "foreman_realm" "example" {
  name = "EXAMPLE.NET"
}
