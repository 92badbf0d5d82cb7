# Records alone. Nothing is built, and no machine is touched.

terraform {
  required_version = ">= 1.11" # for ephemeral variables
  required_providers {
    foreman = { source = "terraform.local/metal/foreman" }
  }
}

provider "foreman" {
  url      = var.foreman_url
  username = var.foreman_username
  password = var.foreman_password
}

# A name is enough.
resource "foreman_host" "printer" {
  name    = "printer01.office.example.test"
  managed = false
}

# A server that is already running, for Foreman's inventory.
resource "foreman_host" "database" {
  name       = "db01.office.example.test"
  managed    = false
  comment    = "Installed by hand"
  parameters = { role = "database" }
  interfaces = { eno1 = { mac = "02:00:5e:00:53:01", ip = "192.0.2.21" } }
}
