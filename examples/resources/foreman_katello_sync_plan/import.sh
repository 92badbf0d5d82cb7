# By id, or by name in the provider's organization.
terraform import foreman_katello_sync_plan.nightly Nightly
