# The owner's type (host, hostgroup, domain, subnet, operatingsystem, organization or
# location), then the owner and the parameter, each by id or name.
terraform import foreman_parameter.join_token hostgroup/metal/join_token
