resource "foreman_media" "rocky" {
  name      = "Rocky site mirror"
  path      = "http://mirror.example.net/rocky/$major/BaseOS/$arch/os"
  os_family = "Redhat"
}
