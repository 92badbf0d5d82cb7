data "foreman_templatekind" "provision" {
  name = "provision"
}
