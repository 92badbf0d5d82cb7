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

variable "compute_resource" {
  description = "The name of a libvirt compute resource."
  type        = string
  default     = "lab-libvirt"
}

variable "release" {
  description = "A label for what the VM should run. Changing it asks for a reinstall."
  type        = string
  default     = "2026.1"
}

variable "reinstall" {
  description = "Whether the VM may be erased when its release changes."
  type        = bool
  default     = false
}

variable "kernel" {
  description = "A label for the kernel in use. Changing it restarts the VM."
  type        = string
  default     = "first"
}

variable "power" {
  description = "on or off."
  type        = string
  default     = "on"
}
