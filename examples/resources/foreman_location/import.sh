# By id or title.
terraform import foreman_location.berlin Berlin
