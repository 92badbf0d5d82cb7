# By id or name.
terraform import foreman_subnet.rack7 rack7
