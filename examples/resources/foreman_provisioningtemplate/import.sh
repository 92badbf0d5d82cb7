# By id or name.
terraform import foreman_provisioningtemplate.kickstart 'Site kickstart'
