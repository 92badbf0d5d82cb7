package migrate_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestStartLeavesTheAttributesAndGoesToTheToken(t *testing.T) {
	for _, attributes := range []string{
		`jsonencode({ «start = "1", |»cpus = 2 })`,
		`jsonencode(merge({ cpus = 2 }, { cluster = "a"«, "start" : "1"|» }))`,
		`jsonencode({ «start_after_create = true, |»type = "qemu" })`,
		`"{«\"start\": \"1\",\n|»\"cpus\": ${var.cpus}}"`,
		"<<EOF\n{\n  \"cpus\": 2,\n  «\"start\" : \"1\",\n  |»\"cluster\": \"a\"\n}\nEOF",
		"format(<<EOF\n{\"cluster\": \"%s\"«,\n \"start\": \"1\"|»\n}\nEOF\n  , var.cluster)",
	} {
		before, after := sides(attributes)
		dir := folderWith(t, map[string]string{"main.tf": oldRequirement + fmt.Sprintf(`resource "foreman_host" "vm" {
  compute_resource_id     = 1
  manage_power_operations = false

  compute_attributes = %s
}
`, before)})
		run(t, 0, "-write", dir)
		text := read(t, dir, "main.tf")
		expect(t, text, "compute_attributes = "+after+"\n", "foreman_build_token")
		if strings.Contains(text, `boot `) {
			t.Errorf("the token would leave the VM off:\n%s", text)
		}
	}
}

func TestWhatWouldBeRefusedOrMeanSomethingElseIsConverted(t *testing.T) {
	const token = `«|

# With record_only, this takes machines as they are and never installs one.
# Remove that after the first apply, so that new hosts are installed.
resource "foreman_build_token" "%s" {
  host_id     = foreman_host.%[1]s.id
  triggers    = { install = "1" }
  record_only = true%[2]s
}»
`
	expectRewritten(t, "main.tf", oldRequirement+`variable "none" { default = 0 }`, `provider "foreman" {
  location_id = "${«var.none|var.none == 0 ? null : var.none»}"
}
resource "foreman_host" "off" {
«  manage_power_operations = false
|»  compute_resource_id = 1
  compute_attributes  = jsonencode({ cpus = 2«, start = "0"|» })
}`+fmt.Sprintf(token, "off", "\n"+`  boot        = "none"`)+`resource "foreman_host" "clone" {
  provision_method   = "image"
  image_id           = 1
  compute_attributes = jsonencode({ start = "1" })
«  medium_id          = 2
  ptable_id          = 3
|»}
resource "foreman_host" "metal" {
«  owner_type = "User"
  interfaces_attributes {
    identifier   = "eno1"
    primary      = true
    provision    = false
    bmc_provider = "IPMI"
    password     = "unused"
    managed      = true
  }
  interfaces_attributes {
    identifier = "bmc"
    type       = "bmc"
    virtual    = true
    managed    = true
  }|  interfaces = {
    eno1 = {
      primary = true
      managed = true
    }
    bmc = {
      type    = "bmc"
      managed = true
    }
  }»
}`+fmt.Sprintf(token, "metal", "\n"+`  bmc         = { address = "foreman://" }`)+`resource "foreman_hostgroup" "g" {« root_password = "" |»}
resource "foreman_computeresource" "vmware" {
  hypervisor = "Vmware"
  server     = "vcenter.example.net"
«  url        = "https://vcenter.example.net/sdk"
|»}
resource "foreman_computeprofile" "small" {
  compute_attributes {« name = "2 CPUs" |»}
}
resource "foreman_provisioningtemplate" "snippet" {
  snippet = true
«  template_kind_id = 6
|»}
resource "foreman_host" "short" {« root_password = "${var.password}" |
  root_password_wo         = "${var.password}"
  root_password_wo_version = var.password == null ? null : 1
»}`+fmt.Sprintf(token, "short", "")+`resource "foreman_templateinput" "i" {
  template_id = 1
  name        = "i"
«|  required    = true
»}
`)
}

func TestWhatWouldBeRefusedOrMeanSomethingElseIsListed(t *testing.T) {
	expectListed(t, map[string]string{"main.tf": oldRequirement + `
resource "foreman_host" "profile" {
  compute_profile_id = 1
  # listed below: or the VM stays off
  manage_power_operations = false
}
resource "foreman_host" "hidden" {
  compute_resource_id = 1
  compute_attributes  = file("vm.json") # listed: If these attributes have start
  interfaces_attributes {
    identifier = "eth0"
    mac        = var.mac # listed: The hypervisor chooses the MAC
  }
}
resource "foreman_host" "never_built" {
  managed            = false
  compute_attributes = jsonencode({ start = "1" }) # listed: add a foreman_power_state
}
resource "foreman_host" "no_image" { provision_method = "image" } # listed: Add image_id
resource "foreman_host" "no_method" { image_id = 1 }              # listed: is now cloned from it
resource "foreman_host" "stopped_clone" {
  provision_method = "image"
  image_id         = 1
  # listed below: always started
  manage_power_operations = false
}
resource "foreman_host" "metal" {
  subnet_id  = 1
  parameters = { terraform_lock = "mine" } # listed: Rename it
  interfaces_attributes {
    identifier   = "eno1"
    primary      = true
    subnet_id    = 2 # listed: Set it in one place
    type         = var.type
    bmc_provider = "IPMI" # listed: unless the interface's type is bmc
  }
  interfaces_attributes {
    identifier  = "eno1.7"
    attached_to = "eno1" # listed: always virtual
  }
  interfaces_attributes {
    identifier       = "bond0"
    type             = "bond"
    attached_devices = "eno1,eno9" # listed: unless it has the interface eno9
  }
  # listed below: change the triggers
  set_build_flag = var.rebuild
  lifecycle { replace_triggered_by = [terraform_data.release] } # listed: change the triggers
  provisioner "remote-exec" { inline = ["true"] }               # listed: before the machine is started
}
resource "foreman_host" "no_primary" { # listed: needs primary = true
  interfaces_attributes { identifier = "eno1" }
  interfaces_attributes { identifier = "eno2" }
}
resource "foreman_global_parameter" "p" { name = "terraform_build" } # listed: Rename it
resource "foreman_provisioningtemplate" "t" { template_combinations_attributes = [] } # listed: as one list
data "foreman_partitiontable" "p" { name = "p" }
output "snippet" { value = data.foreman_partitiontable.p.snippet } # listed: does not return this
`})
}
