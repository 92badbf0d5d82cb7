# By id, by full name, or by a short name that only one host has.
terraform import foreman_host.node 42
terraform import foreman_host.node node01.example.net

# With an import block, -generate-config-out writes the configuration.
