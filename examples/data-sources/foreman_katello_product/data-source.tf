data "foreman_katello_product" "rocky" {
  name = "Rocky"
}
