# By id, or by name in the provider's organization.
terraform import foreman_katello_content_credential.rocky 'Rocky 9'
