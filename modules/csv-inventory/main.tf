# Reads a spreadsheet's CSV export into the machines of the rack module.
# docs/data-sources/inventory.md lists the headings that it knows.

terraform {
  required_version = ">= 1.5"
  required_providers {
    foreman = { source = "terraform.local/metal/foreman" }
  }
}

variable "path" {
  description = "The file, as Excel or any other spreadsheet saves it. Give this or csv."
  type        = string
  default     = null
}

variable "csv" {
  description = "The text of the inventory. It needs columns for the name, the MAC and the BMC."
  type        = string
  default     = null
}

variable "columns" {
  description = "What your own headings give, such as { \"Asset tag\" = \"serial\", Role = \"parameters.role\", Notes = \"ignore\" }."
  type        = map(string)
  default     = null
}

data "foreman_inventory" "sheet" {
  path    = var.path
  csv     = var.csv
  columns = var.columns
}

output "machines" {
  description = "The machines, by their name in lower case. An empty cell is null."
  value       = data.foreman_inventory.sheet.machines
}
