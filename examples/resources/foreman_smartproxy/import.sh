# By id or name.
terraform import foreman_smartproxy.rack7 proxy.rack7.example.net
