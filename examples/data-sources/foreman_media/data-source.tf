data "foreman_media" "rocky" {
  name = "Rocky site mirror"
}
