# By id or name.
terraform import foreman_httpproxy.outbound outbound
