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

variable "machines" {
  description = "The machines, by host name. Those without a Redfish address are left out."
  type        = map(object({ mac = string, bmc_address = string }))
}

variable "iso_url" {
  description = "An image that starts Foreman's install, as the BMCs can reach it. The lab never fetches it."
  type        = string
  default     = "http://images.example.test/bootdisk.iso"
}

variable "release" {
  description = "A label for what should be installed. Changing it asks for a reinstall, which needs allow_reinstall."
  type        = string
  default     = "2026.1"
}
