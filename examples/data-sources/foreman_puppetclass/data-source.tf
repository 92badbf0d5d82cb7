data "foreman_puppetclass" "ntp" {
  name = "ntp"
}
