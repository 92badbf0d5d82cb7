resource "foreman_katello_sync_plan" "nightly" {
  name      = "Nightly"
  interval  = "daily"
  sync_date = "2026-01-01 02:00:00 +0000"
  enabled   = true
}
