# By id or title.
terraform import foreman_organization.research Research
