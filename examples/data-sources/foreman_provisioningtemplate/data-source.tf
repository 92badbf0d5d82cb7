data "foreman_provisioningtemplate" "kickstart" {
  name = "Site kickstart"
}
