# By id or name.
terraform import foreman_computeresource.vcenter vcenter
