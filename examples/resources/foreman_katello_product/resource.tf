resource "foreman_katello_product" "rocky" {
  name         = "Rocky"
  gpg_key_id   = foreman_katello_content_credential.rocky.id
  sync_plan_id = foreman_katello_sync_plan.nightly.id
}
