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

variable "mirror" {
  description = "Where the host group's operating system has its BaseOS and AppStream."
  type        = string
  default     = "https://dl.rockylinux.org/pub/rocky/9"
}

variable "content_source_id" {
  description = "The smart proxy that serves content. The Foreman server's own is usually the first."
  type        = number
  default     = 1
}

variable "month" {
  description = "Changing it syncs, publishes and promotes again."
  type        = string
  default     = "2026-12"
}
