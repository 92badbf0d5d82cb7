data "foreman_discovered_host" "new" {
  mac = "02:00:00:00:07:01"
}

output "serial" {
  value = data.foreman_discovered_host.new.facts["serialnumber"]
}
