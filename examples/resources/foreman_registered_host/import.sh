# By name or by id.
terraform import foreman_registered_host.web01 web01.example.net
