data "foreman_jobtemplate" "harden" {
  name = "Harden"
}

data "foreman_host" "web01" {
  name = "web01.example.net"
}

# terraform apply -invoke=action.foreman_job.harden
action "foreman_job" "harden" {
  config {
    job_template_id = data.foreman_jobtemplate.harden.id
    host_ids        = [data.foreman_host.web01.id]
    inputs          = { profile = "cis" }
  }
}
