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
  description = "The machines, by host name. A machine is healthy once its port accepts connections, by default at the host's IP address."
  type = map(object({
    mac            = string
    bmc_address    = string
    serial         = optional(string)
    health_address = optional(string)
    health_port    = optional(number, 22)
  }))
}

variable "release" {
  description = "A label for what the machines should run. Changing it starts a rolling upgrade."
  type        = string
  default     = "2026.1"
}

variable "releases" {
  description = "Another release for some machines, such as { node03 = \"2026.2-retry\" } to install a failed one again."
  type        = map(string)
  default     = {}
}

variable "allow_reinstall" {
  description = "Whether machines in use may be erased when their release changes."
  type        = bool
  default     = false
}

variable "max_parallel" {
  description = "How many machines may be out of service at once."
  type        = number
  default     = 1
}

variable "skip" {
  description = "Failed machines that the upgrade may go on without, such as [\"node03\"]."
  type        = set(string)
  default     = []
}

variable "turn_timeout" {
  description = "How long a machine has to install and become healthy."
  type        = string
  default     = "1h"
}
