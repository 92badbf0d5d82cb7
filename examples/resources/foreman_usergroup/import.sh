# By id or name.
terraform import foreman_usergroup.operators operators
