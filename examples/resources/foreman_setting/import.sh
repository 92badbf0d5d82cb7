# By name.
terraform import foreman_setting.token_duration token_duration
