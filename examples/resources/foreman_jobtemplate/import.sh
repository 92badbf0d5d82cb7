# By id or name.
terraform import foreman_jobtemplate.harden Harden
