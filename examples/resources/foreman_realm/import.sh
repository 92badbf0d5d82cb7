# By id or name.
terraform import foreman_realm.example EXAMPLE.NET
