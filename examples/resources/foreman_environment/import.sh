# By id or name.
terraform import foreman_environment.staging staging
