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

variable "image" {
  description = "The name of an image that takes user data."
  type        = string
  default     = "lab-cloud"
}

variable "guest_properties" {
  description = "Settings for the guest, in place of the host group's defaults."
  type        = map(string)
  default     = { guest_workers = "8" }
}
