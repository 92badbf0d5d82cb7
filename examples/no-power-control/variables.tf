# bin/lab writes the passwords, and a value for each variable that has no default.

variable "foreman_url" {
  type = string
}

variable "foreman_username" {
  type = string
}

variable "foreman_password" {
  description = "A password or a personal access token. By default, FOREMAN_PASSWORD."
  type        = string
  default     = null
  sensitive   = true
  ephemeral   = true # or a saved plan would hold it
}

variable "hostgroup" {
  description = "The title of a host group that supplies the domain, the subnet and the operating system."
  type        = string
}

variable "machines" {
  description = "The machines, by host name."
  type        = map(object({ mac = string }))
}

variable "release" {
  description = "A label for what should be installed. Changing it asks for a reinstall, which needs allow_reinstall."
  type        = string
  default     = "2026.1"
}
