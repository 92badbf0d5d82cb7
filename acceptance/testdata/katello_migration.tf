terraform {
  required_providers {
    foreman = { source = "terraform-coop/foreman" }
  }
}

provider "foreman" {
  organization_id = 1
}

resource "foreman_katello_content_credential" "it" {
  name    = "Key"
  content = "public"
}

resource "foreman_katello_sync_plan" "it" {
  name      = "Nightly"
  interval  = "daily"
  sync_date = "2026-01-01 02:00:00 UTC"
  enabled   = false
}

resource "foreman_katello_product" "it" {
  name           = "OS"
  description    = ""
  gpg_key_id     = foreman_katello_content_credential.it.id
  ssl_ca_cert_id = 0
  sync_plan_id   = foreman_katello_sync_plan.it.id
}

resource "foreman_katello_repository" "it" {
  name                 = "OS"
  product_id           = foreman_katello_product.it.id
  content_type         = "yum"
  url                  = "https://mirror.example.test/os"
  download_concurrency = 4
  mirror_on_sync       = true
  ignorable_content    = ""
  upstream_username    = "me"
  upstream_password    = "hunter-mirror"
}

resource "foreman_katello_lifecycle_environment" "it" {
  name            = "Test"
  organization_id = 1
  prior_id        = 1
}

resource "foreman_katello_content_view" "it" {
  name           = "OS"
  repository_ids = [foreman_katello_repository.it.id]

  filter {
    name = "No debug"
    type = "rpm"
    rule {
      name         = "*-debug"
      architecture = ""
    }
  }
}

resource "foreman_katello_content_view" "all" {
  name          = "All"
  composite     = true
  component_ids = [foreman_katello_content_view.it.latest_version_id]
}
