variable "mirror_password" {
  type      = string
  ephemeral = true
}

resource "foreman_katello_repository" "baseos" {
  name                 = "BaseOS"
  product_id           = foreman_katello_product.rocky.id
  content_type         = "yum"
  url                  = "https://mirror.example.net/rocky/9/BaseOS/x86_64/os/"
  download_policy      = "on_demand"
  upstream_username    = "katello"
  upstream_password_wo = var.mirror_password
}
