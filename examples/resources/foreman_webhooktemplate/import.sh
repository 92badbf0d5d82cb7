# By id or name.
terraform import foreman_webhooktemplate.cmdb CMDB
