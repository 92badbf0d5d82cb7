# By id or login.
terraform import foreman_user.deploy deploy
