# The template, then the input, each by id or name.
terraform import foreman_templateinput.disk 'Site kickstart/disk'
