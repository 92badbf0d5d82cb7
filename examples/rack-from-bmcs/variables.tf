variable "bmc_addresses" {
  description = "The BMC of each machine, such as [\"redfish://192.0.2.11\", \"redfish://192.0.2.12\"]."
  type        = set(string)
}

variable "boot_macs" {
  description = "By BMC address, the MAC of a machine that does not boot from its lowest one, or whose BMC lists none, as on IPMI."
  type        = map(string)
  default     = {}
}

variable "release" {
  description = "A label for what the machines should run. Changing it asks for a reinstall."
  type        = string
  default     = "2026.1"
}

variable "reinstall" {
  description = "The machines that may be erased when the release changes, such as [\"node-192-0-2-11\"]."
  type        = set(string)
  default     = []
}

# bin/lab writes a value for each of the rest.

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
