resource "foreman_bios" "node01" {
  bmc         = { address = "redfish://bmc-node01.example.net", serial = "S4711" }
  attributes  = { LogicalProc = "Disabled", SysProfile = "PerfOptimized" }
  secure_boot = true
  boot_first  = [{ mac = "00:00:5e:00:53:01" }, { name = "RAID Controller" }]
}

# Each later edit of the settings restarts the machine once, and checks that they took.
resource "foreman_reboot" "node01" {
  bmc      = foreman_bios.node01.bmc
  triggers = { bios = foreman_bios.node01.revision }
}
