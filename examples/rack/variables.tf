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

variable "bmc_username" {
  type = string
}

variable "bmc_password" {
  description = "By default, FOREMAN_BMC_PASSWORD."
  type        = string
  default     = null
  sensitive   = true
  ephemeral   = true
}

variable "bmc_ca_certificate" {
  description = "PEM certificates to trust for Redfish."
  type        = string
  default     = null
}

variable "hostgroup" {
  description = "The title of a host group that supplies the domain, the subnet and the operating system."
  type        = string
}

variable "machines" {
  description = "The machines, by host name. A serial number lets the provider check an IPMI address before the first install."
  type        = map(object({ mac = string, bmc_address = string, serial = optional(string) }))
}

variable "release" {
  description = "A label for what the machines should run. Changing it asks for a reinstall."
  type        = string
  default     = "2026.1"
}

variable "releases" {
  description = "Another release for some machines, such as { node01 = \"2026.2\" }."
  type        = map(string)
  default     = {}
}

variable "reinstall" {
  description = "The machines that may be erased when their release changes, such as [\"node01\"]."
  type        = set(string)
  default     = []
}

variable "power" {
  description = "The power state to keep for some machines, such as { node01 = \"off\" }. The others are left as they are: on, after an install."
  type        = map(string)
  default     = {}
}
