resource "foreman_katello_content_credential" "rocky" {
  name    = "Rocky 9"
  content = file("RPM-GPG-KEY-Rocky-9")
}

variable "mirror_key" {
  type      = string
  ephemeral = true
}

resource "foreman_katello_content_credential" "mirror_key" {
  name               = "Mirror client key"
  content_type       = "cert"
  content_wo         = var.mirror_key
  content_wo_version = 1
}
