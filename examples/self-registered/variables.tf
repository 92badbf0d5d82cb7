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

variable "names" {
  description = "The full host name of each machine."
  type        = set(string)
  default     = ["web01.cloud.example.test", "web02.cloud.example.test"]
}

variable "image" {
  description = "Changing it replaces the machines."
  type        = string
  default     = "web-2026.1"
}
