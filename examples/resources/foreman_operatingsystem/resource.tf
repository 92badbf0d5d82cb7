data "foreman_architecture" "x86_64" {
  name = "x86_64"
}

data "foreman_media" "debian" {
  name = "Debian mirror"
}

resource "foreman_operatingsystem" "debian" {
  name          = "Debian"
  major         = "12"
  family        = "Debian"
  release_name  = "bookworm"
  architectures = [data.foreman_architecture.x86_64.id]
  media         = [data.foreman_media.debian.id]
}
