variable "medium_url" {
  description = "An HTTP folder that has a live Linux as images/pxeboot/vmlinuz and images/pxeboot/initrd.img."
  type        = string

  validation {
    condition     = can(regex("^https?://[^\\s<$]+$", var.medium_url))
    error_message = "Write an http:// or https:// URL, with no variable in it."
  }
}

variable "kernel_options" {
  description = "What that Linux needs to start, such as \"boot=live components fetch=http://mirror.example.net/live/filesystem.squashfs\"."
  type        = string

  validation {
    condition     = !can(regex("\\n|<%", var.kernel_options))
    error_message = "Write the options on one line, with no ERB."
  }
}

variable "script_option" {
  description = "The kernel option with which that Linux fetches a script from a URL and runs it as root. The default is Debian Live's."
  type        = string
  default     = "live-config.hooks"

  validation {
    condition     = can(regex("^[\\w.-]+$", var.script_option))
    error_message = "Write only the option's name, with no = sign."
  }
}

variable "architecture" {
  description = "The architecture of that Linux, and of the hosts that it wipes."
  type        = string
  default     = "x86_64"
}

variable "name" {
  description = "The name of the operating system, with which those of its medium and templates start too."
  type        = string
  default     = "DiskWipe"

  validation {
    condition     = can(regex("^\\S+$", var.name))
    error_message = "Foreman allows no space in the name of an operating system."
  }
}

variable "organization_ids" {
  description = "The organizations of the hosts that it wipes. By default the provider's organization_id, or Foreman's only one."
  type        = set(number)
  default     = null
}

variable "location_ids" {
  description = "The same, for their locations."
  type        = set(number)
  default     = null
}
