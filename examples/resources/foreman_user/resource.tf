variable "deploy_password" {
  type      = string
  sensitive = true
  ephemeral = true
}

resource "foreman_user" "deploy" {
  login               = "deploy"
  mail                = "deploy@example.net"
  password_wo         = var.deploy_password
  password_wo_version = 1
}
