# By id or title.
terraform import foreman_hostgroup.storage metal/storage
