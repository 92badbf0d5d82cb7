data "foreman_hostgroup" "storage" {
  title = "metal/storage"
}

data "foreman_subnet" "replication" {
  name = "replication"
}

variable "root_password" {
  type      = string
  ephemeral = true
}

# A server with an LACP bond, a VLAN on it, and a BMC.
resource "foreman_host" "node" {
  name         = "node01"
  comment      = "rack 7"
  hostgroup_id = data.foreman_hostgroup.storage.id

  parameters      = { role = "storage", replicas = "3" }
  parameter_types = { replicas = "integer" }

  root_password_wo         = var.root_password
  root_password_wo_version = 1

  interfaces = {
    eno1 = { mac = "02:00:5e:00:53:01" }
    eno2 = { mac = "02:00:5e:00:53:02" }
    bond0 = {
      type             = "bond"
      mac              = "02:00:5e:00:53:01"
      mode             = "802.3ad"
      attached_devices = ["eno1", "eno2"]
      primary          = true
      provision        = true
    }
    "bond0.7" = { attached_to = "bond0", tag = 7, subnet_id = data.foreman_subnet.replication.id }
    bmc       = { type = "bmc", bmc_provider = "Redfish", ip = "192.0.2.101", managed = false }
  }
}

# A record alone.
resource "foreman_host" "printer" {
  name    = "printer01.example.net"
  managed = false
}
