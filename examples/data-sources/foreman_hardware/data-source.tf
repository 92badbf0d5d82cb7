data "foreman_hardware" "node01" {
  bmc      = { address = "redfish://bmc-node01.example.net" }
  sections = ["drives", "firmware"]

  lifecycle {
    postcondition {
      condition     = contains(["1.13.2", "1.14.1"], self.bios_version)
      error_message = "The BIOS is not at an approved version."
    }
  }
}

output "drive_serials" {
  value = data.foreman_hardware.node01.drives[*].serial
}
