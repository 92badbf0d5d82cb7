# By id, or by name if only one repository has it.
terraform import foreman_katello_repository.baseos BaseOS
