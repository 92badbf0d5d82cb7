terraform {
  required_providers {
    foreman = { source = "terraform.local/metal/foreman" }
  }
}

# The passwords come from FOREMAN_PASSWORD and FOREMAN_BMC_PASSWORD.
provider "foreman" {
  url      = "https://foreman.example.net"
  username = "terraform"
  bmc      = { username = "root" }
}
