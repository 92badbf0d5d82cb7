# By id or name.
terraform import foreman_computeprofile.small small
