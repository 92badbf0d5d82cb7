# The id of the parameter, then the id or the match of the value.
terraform import foreman_override_value.servers 12/domain=example.net
