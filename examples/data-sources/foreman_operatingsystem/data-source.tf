data "foreman_operatingsystem" "debian" {
  name  = "Debian"
  major = "12"
}
