data "foreman_katello_redhat_repository" "baseos" {
  content_label = "rhel-9-for-x86_64-baseos-rpms"
}
