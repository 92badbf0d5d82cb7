# terraform apply -invoke=action.foreman_katello_sync.baseos
action "foreman_katello_sync" "baseos" {
  config {
    repository_id = data.foreman_katello_repository.baseos.id
  }
}
