# "bin/lab -vms" writes the passwords, and a value for each variable that has no default, and has what the defaults name.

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

variable "mac" {
  description = "The machine's MAC address."
  type        = string
  default     = "02:00:5e:00:53:02"
}

variable "environment_id" {
  description = "The Puppet environment."
  type        = number
  default     = 1
}

variable "puppet_class_ids" {
  description = "The host's own Puppet classes."
  type        = set(number)
  default     = [1, 2]
}

variable "puppet_proxy_id" {
  description = "The smart proxy of the Puppet server and its CA, if not the host group's."
  type        = number
  default     = null
}

variable "sign_certificate" {
  description = "Whether to put the host in build mode, without booting it."
  type        = bool
  default     = false
}
