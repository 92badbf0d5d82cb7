# By id or name.
terraform import foreman_architecture.arm aarch64
