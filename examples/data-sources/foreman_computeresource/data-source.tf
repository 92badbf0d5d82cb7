data "foreman_computeresource" "vcenter" {
  name = "vcenter"
}
