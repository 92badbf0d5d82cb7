data "foreman_host" "database" {
  name = "db01.example.net"
}

output "database_address" {
  value = data.foreman_host.database.build_status == "installed" ? data.foreman_host.database.ip : null
}
