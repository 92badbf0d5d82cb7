# By id or name.
terraform import foreman_model.r650 'PowerEdge R650'
