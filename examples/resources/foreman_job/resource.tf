variable "license_token" {
  type      = string
  ephemeral = true
}

data "foreman_jobtemplate" "harden" {
  name = "Harden"
}

data "foreman_host" "web01" {
  name = "web01.example.net"
}

resource "foreman_job" "harden" {
  job_template_id = data.foreman_jobtemplate.harden.id
  host_ids        = [data.foreman_host.web01.id]
  inputs          = { profile = "cis" }
  inputs_wo       = { key = var.license_token }
  triggers        = { ticket = "R-12" }
}
