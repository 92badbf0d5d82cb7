# Gives 00:00:5e:00:53:01 and redfish://192.0.2.11.
data "foreman_addresses" "node01" {
  name              = "node01"
  typed_mac         = "0000.5E00.5301"
  typed_bmc_address = "https://192.0.2.11/login.html"
}
