data "foreman_katello_repository" "baseos" {
  name       = "BaseOS"
  product_id = data.foreman_katello_product.rocky.id
}
