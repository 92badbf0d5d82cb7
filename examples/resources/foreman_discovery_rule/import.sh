# By id or name.
terraform import foreman_discovery_rule.large large
