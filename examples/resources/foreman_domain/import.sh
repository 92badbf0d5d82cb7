# By id or name.
terraform import foreman_domain.rack7 rack7.example.net
