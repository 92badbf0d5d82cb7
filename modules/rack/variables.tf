# The objects here are untyped, so that a misspelt key can be refused. settings/main.tf has their types.

variable "machines" {
  description = <<-EOT
    The machines, by host name, each with its mac and bmc_address. settings/main.tf lists every key. One that shares its name with
    a variable overrides it for that machine; parameters, parameter_types, triggers, interfaces, host, bmc, bios and timeouts are merged.
  EOT
  type        = any
  nullable    = false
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

# Consent

variable "reinstall" {
  description = "The names of the machines that may be erased when their release changes. Listing one erases nothing by itself."
  type        = set(string)
  default     = []
  nullable    = false
}

variable "erase" {
  description = "The names of the machines that may be erased when they join the rack, although they are in use."
  type        = set(string)
  default     = []
  nullable    = false
}

variable "retire" {
  description = "The machines whose disks are erased now, each with a ticket or any other text that is new for it. Each needs its serial."
  type        = map(string)
  default     = {}
  nullable    = false
}

variable "wipe_operatingsystem_id" {
  description = "The output of modules/wipe, which retire boots. Without it each machine's BMC must erase the drives, over Redfish."
  type        = number
  default     = null
}

variable "adopt" {
  description = "The names of the machines that join the rack as they are. Their interfaces and power are left alone unless declared, and until then they must stay listed."
  type        = set(string)
  default     = []
  nullable    = false
}

variable "if_in_use" {
  description = "What to do with any other machine that is new to this rack but is running or installed: refuse, adopt or erase."
  type        = string
  default     = "refuse"
  nullable    = false
}

# The records

variable "hostgroup" {
  description = "The title of a host group that supplies the domain, the subnet and the operating system."
  type        = string
  default     = null
}

variable "hostgroup_id" {
  description = "In place of hostgroup, for a group that the same configuration manages."
  type        = number
  default     = null
}

variable "operatingsystem_id" {
  description = "The operating system to install. By default, each install takes the one that the host group has at that time."
  type        = number
  default     = null
}

variable "medium_id" {
  description = "The installation medium of that operating system. By default, the host group's."
  type        = number
  default     = null
}

variable "comment" {
  description = "A comment for every host. By default a host keeps the one that it has."
  type        = string
  default     = null
}

variable "parameters" {
  description = "Host parameters for every machine."
  type        = map(string)
  default     = {}
  nullable    = false
}

variable "parameter_types" {
  description = "The types of the parameters that are not strings."
  type        = map(string)
  default     = {}
  nullable    = false
}

variable "interface" {
  description = "The name of the interface that the machines boot from. By default eno1, and for an adopted machine the one that it has."
  type        = string
  default     = null
}

variable "interfaces" {
  description = "More interfaces, as on foreman_host. The primary one gets the machine's ip, and a bond over the boot interface its mac."
  type        = any
  default     = null
}

variable "host" {
  description = "Other arguments of foreman_host, such as ptable_id, subnet_id or location_id."
  type        = any
  default     = null
}

# The installs: each is the argument of that name on foreman_build_token

variable "bmc" {
  description = "Settings for reaching the BMCs, such as credentials or legacy_tls."
  type        = any
  default     = null
}

variable "triggers" {
  description = "More triggers, beside the release."
  type        = map(string)
  default     = {}
  nullable    = false
}

variable "boot" {
  description = "How a machine is started for its install: network, iso, default or none."
  type        = string
  default     = null
}

variable "boot_mode" {
  description = "uefi or legacy."
  type        = string
  default     = null
}

variable "iso_url" {
  description = "The image for boot = \"iso\"."
  type        = string
  default     = null
}

variable "shutdown" {
  description = "How a running machine is turned off: graceful, graceful_then_force or force. By default force for a reinstall, and otherwise graceful."
  type        = string
  default     = null
}

variable "grace_period" {
  description = "How long the OS has for a graceful shutdown."
  type        = string
  default     = null
}

variable "console" {
  description = "Show the last screen of the serial console if an install fails."
  type        = bool
  default     = null
}

variable "rollout" {
  description = "Install a few machines at a time, as in { group = \"rack7\", max_parallel = 2 }."
  type        = any
  default     = null
}

variable "healthy" {
  description = "When an installed machine is up, as in { tcp_port = 22 }. In http_url, {name} stands for the machine's name."
  type        = any
  default     = null
}

variable "before_install" {
  description = "A command that runs in each machine's turn, before anything is changed."
  type        = list(string)
  default     = null
}

variable "after_install" {
  description = "A command that runs once a machine is healthy."
  type        = list(string)
  default     = null
}

variable "timeouts" {
  description = "A duration for each of host, bios, build, ready and power, as in { ready = \"45m\" }. In a rollout, build also bounds the install."
  type        = any
  default     = null
}

variable "shared_wait" {
  description = "Whether one foreman_hosts_ready takes over when ten waits would run at a time, which is quicker. By default it does from ten machines on."
  type        = bool
  default     = null
}

# The firmware

variable "bios" {
  description = <<-EOT
    The attributes, secure_boot and boot_first of foreman_bios, which are in effect before a machine is installed. In boot_first, {mac}
    stands for the machine's mac. They need Redfish. With enabled = false a machine has none, as an adopted one has by default.
  EOT
  type        = any
  default     = null
}

# Power

variable "power" {
  description = "The power state to keep once a machine is installed: on, off or unmanaged. By default on, but unmanaged if it is adopted or boot is none."
  type        = string
  default     = null
}

variable "power_on_destroy" {
  description = "What taking a machine out of the rack does to it: leave or off. Apply leave before making its power unmanaged, which also ends its power state."
  type        = string
  default     = null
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
