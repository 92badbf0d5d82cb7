# By id or name.
terraform import foreman_media.rocky 'Rocky site mirror'
