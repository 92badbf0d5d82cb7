resource "foreman_katello_content_view" "base" {
  name           = "Base"
  repository_ids = [foreman_katello_repository.baseos.id]

  filter {
    name = "No debug kernels"
    type = "rpm"
    rule {
      name = "kernel-debug*"
    }
  }

  filter {
    name = "Errata after the freeze"
    type = "erratum"
    rule {
      start_date = "2026-12-01"
      types      = ["bugfix", "enhancement"]
    }
  }
}

resource "foreman_katello_content_view" "all" {
  name                 = "All"
  composite            = true
  latest_component_ids = [foreman_katello_content_view.base.id]
}
