# The compute resource, then the image, each by id or name.
terraform import foreman_image.rocky 'kvm01/Rocky 9'
