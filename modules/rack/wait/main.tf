# Waits for the install of one machine whose power is not managed. Only the rack module calls this.

terraform {
  required_providers {
    foreman = { source = "terraform.local/metal/foreman" }
  }
}

variable "wait" {
  description = "The arguments of the wait, from ../build."
}

resource "foreman_host_ready" "node" {
  host_id  = var.wait.host_id
  build_id = var.wait.build_id
  healthy  = var.wait.healthy
  console  = var.wait.console
  bmc      = var.wait.bmc
  timeouts = var.wait.timeouts

  check_once  = var.wait.check_once
  shared_wait = var.wait.shared_wait
}

output "skipped" {
  description = "Whether the waiting was left to the rack."
  value       = var.wait.shared_wait == true && foreman_host_ready.node.status == "skipped"
}
