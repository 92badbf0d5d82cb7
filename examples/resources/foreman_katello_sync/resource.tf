resource "foreman_katello_sync" "baseos" {
  repository_id = foreman_katello_repository.baseos.id
  triggers      = { month = "2026-12" }
}
