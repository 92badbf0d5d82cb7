# terraform apply -invoke=action.foreman_katello_publication.base
action "foreman_katello_publication" "base" {
  config {
    content_view_id = data.foreman_katello_content_view.base.id
    description     = "Urgent errata"
  }
}
