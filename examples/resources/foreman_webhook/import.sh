# By id or name.
terraform import foreman_webhook.cmdb CMDB
