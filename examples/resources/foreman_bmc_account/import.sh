# The user name, and the BMC's address or its host's id. The next apply sets the password.
terraform import foreman_bmc_account.ops ops@redfish://192.0.2.11
