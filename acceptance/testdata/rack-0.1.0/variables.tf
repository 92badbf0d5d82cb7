variable "machines" {
  description = <<-EOT
    The machines, by host name. Only mac and bmc_address are required. An attribute that shares its name with a
    variable overrides it for that machine, and parameters are merged.
  EOT
  type = map(object({
    mac                = string
    bmc_address        = string
    bmc_credentials    = optional(string)
    serial             = optional(string)
    ip                 = optional(string)
    interface          = optional(string)
    release            = optional(string)
    hostgroup          = optional(string)
    operatingsystem_id = optional(number)
    medium_id          = optional(number)
    parameters         = optional(map(string), {})
    power              = optional(string)
  }))
  nullable = false
}

variable "release" {
  description = "A label for what the machines should run. A machine is installed once for each value."
  type        = string
  nullable    = false

  validation {
    condition     = trimspace(var.release) != ""
    error_message = "The release must not be blank."
  }
}

variable "reinstall" {
  description = "The names of the machines that may be erased when their release changes. Listing one erases nothing by itself."
  type        = set(string)
  default     = []
  nullable    = false
}

variable "if_in_use" {
  description = "What to do with a machine that is new to this rack but is running or installed: refuse, adopt or erase."
  type        = string
  default     = "refuse"
  nullable    = false
}

variable "hostgroup" {
  description = "The title of a host group that supplies the domain, the subnet and the operating system."
  type        = string
  nullable    = false
}

variable "operatingsystem_id" {
  description = "The operating system to install. A host keeps the one that its group had at first, so set this when a release moves to another."
  type        = number
  default     = null
}

variable "medium_id" {
  description = "The installation medium of that operating system."
  type        = number
  default     = null
}

variable "parameters" {
  description = "Host parameters for every machine."
  type        = map(string)
  default     = {}
  nullable    = false
}

variable "interface" {
  description = "The name of the interface that the machines boot from."
  type        = string
  default     = "eno1"
  nullable    = false
}

variable "power" {
  description = "The power state to keep once a machine is installed: on or off."
  type        = string
  default     = "on"
  nullable    = false
}

variable "bmc_protocol" {
  description = "The protocol of a BMC address that names none: ipmi, redfish or redfish+http. Ports 623 and 443 imply theirs."
  type        = string
  default     = "ipmi"
  nullable    = false

  validation {
    condition     = contains(["ipmi", "redfish", "redfish+http"], var.bmc_protocol)
    error_message = "The protocol must be ipmi, redfish or redfish+http."
  }
}
