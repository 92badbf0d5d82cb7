terraform {
  required_version = ">= 1.5"
  required_providers {
    foreman = { source = "terraform.local/metal/foreman" }
  }
}

# Set FOREMAN_SERVER_URL, FOREMAN_USERNAME, FOREMAN_PASSWORD, FOREMAN_BMC_USERNAME and FOREMAN_BMC_PASSWORD.
provider "foreman" {}

variable "hostgroup" {
  description = "The title of a host group that supplies the domain, the subnet and the operating system."
  type        = string
}

variable "reinstall" {
  description = "The machines that may be erased when their release changes. Consent is given here, never in the spreadsheet."
  type        = set(string)
  default     = []
}

module "inventory" {
  source  = "../../modules/csv-inventory"
  path    = "${path.module}/inventory.csv"
  columns = { Notes = "ignore" }
}

module "rack" {
  source    = "../../modules/rack"
  machines  = module.inventory.machines
  hostgroup = var.hostgroup
  release   = "2026.1" # for the rows whose Release is empty
  reinstall = var.reinstall
}

output "machines" {
  value = module.rack.machines
}
