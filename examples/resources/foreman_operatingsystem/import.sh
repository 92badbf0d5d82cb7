# By id or title.
terraform import foreman_operatingsystem.debian 'Debian 12'
