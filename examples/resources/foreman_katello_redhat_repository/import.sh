# By id, or by content label if only one release of it is enabled.
terraform import foreman_katello_redhat_repository.baseos rhel-9-for-x86_64-baseos-rpms
