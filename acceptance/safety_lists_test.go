package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-foreman/lab/testlab"
)

// writeList declares hosts and tokens with count over var.names.
func (r *rack) writeList(token string, names ...string) {
	r.Set("names", names)
	r.Writef(`
variable "names" {}

resource "foreman_host" "node" {
  count      = length(var.names)
  name       = var.names[count.index]
  interfaces = { eno1 = { mac = var.machines[var.names[count.index]].mac, primary = true, provision = true } }
  %s
}

resource "foreman_build_token" "node" {
  count    = length(var.names)
  host_id  = foreman_host.node[count.index].id
  bmc      = { address = var.machines[var.names[count.index]].bmc_address }
  triggers = { release = "1" }
  %s
}`, r.HostArguments, token)
}

func (r *rack) installList(names ...string) {
	r.t.Helper()
	r.writeList("", names...)
	r.Apply()
	r.awaitInstalls()
	r.powerOffAll()
}

// moveInState is how an instance gets another index. Terraform rejects a moved block whose old index is still declared.
func (r *rack) moveInState(from, to int) {
	r.t.Helper()
	for _, kind := range []string{"foreman_host", "foreman_build_token"} {
		r.Run("state", "mv", fmt.Sprintf("%s.node[%d]", kind, from), fmt.Sprintf("%s.node[%d]", kind, to))
	}
}

func TestAccNameAtTheHeadOfACountListIsRefused(t *testing.T) {
	eachBMC(t, testlab.Options{Machines: 2}, func(t *testing.T, r *rack) {
		r.installList("node02")
		id := r.Admin.Host("node02").Get("id")

		r.writeList("", "node01", "node02")
		refusal := r.expectRefused("node02", r.Node("node02").MAC, "count")

		// Consent that was left on was not written for a shifted row.
		r.writeList(consent+"\nif_in_use = \"erase\"", "node01", "node02")
		r.ExpectNoWrites(func() { r.ApplyFails("node02") })

		r.writeList("", "node01", "node02")
		r.moveInState(0, 1)
		r.show(r.Apply())
		r.awaitInstalls()
		r.ExpectInstalls(map[string]int{"node01": 1, "node02": 1})
		r.expectErasures(0, 0)
		r.Admin.Host("node02").Get("id").Expect(id)
		refusal.Expect("state mv")
	})
}

func TestAccNameTakenFromTheHeadOfACountListIsRefused(t *testing.T) {
	eachBMC(t, testlab.Options{Machines: 2}, func(t *testing.T, r *rack) {
		r.installList("node01", "node02")
		id := r.Admin.Host("node02").Get("id")

		r.writeList("", "node02")
		refusal := r.expectRefused("node01", "count")

		r.moveInState(0, 2)
		r.moveInState(1, 0)
		r.applyUndisturbed()
		r.Admin.Host("node02").Get("id").Expect(id)
		if r.Admin.HasHost("node01") {
			t.Error("node01 still has a record")
		}
		refusal.Expect("state mv")
	})
}

func TestAccExchangedNamesAreRefused(t *testing.T) {
	eachBMC(t, testlab.Options{Machines: 2}, func(t *testing.T, r *rack) {
		r.install()
		first, second := r.Hosts[0], r.Hosts[1]
		first.MAC, second.MAC = second.MAC, first.MAC
		first.BMCAddress, second.BMCAddress = second.BMCAddress, first.BMCAddress
		r.write()
		r.expectRefused("node01", "node02", first.MAC, second.MAC)
	})
}

func TestAccBootMACMovesOnlyWithMovedMACs(t *testing.T) {
	r := startRackWithTokens(t, testlab.Options{Machines: 2, BMC: testlab.IPMI})
	spare := r.Hosts[1]
	r.Hosts = r.Hosts[:1]
	r.install()
	r.powerOffAll()

	// node01 gets a new network card, and its old one goes into a blank machine.
	oldMAC := r.Hosts[0].MAC
	newMAC := newBoard().MAC
	r.Hosts[0].MAC = newMAC
	r.write()
	r.expectRefused("node01", oldMAC, "replaced")

	r.Hosts[0].Arguments = fmt.Sprintf("moved_macs = [%q]", oldMAC)
	r.write()
	r.applyUndisturbed()
	r.Admin.Host("node01").Get("mac").Expect(newMAC)

	r.Hosts[0].Arguments = ""
	spare.MAC = oldMAC
	spare.Token.Remove()
	r.Hosts = append(r.Hosts, spare)
	spare.Arguments = fmt.Sprintf("moved_macs = [%q]", oldMAC)
	r.write()
	r.applyUndisturbed()
	r.Admin.Host("node02").Get("mac").Expect(oldMAC)
	r.Admin.Host("node01").Get("mac").Expect(newMAC)
}

// moved_macs says that the hardware moved. It is no consent to erase it.
func TestAccMovedMACsOnAShiftedListEraseNothing(t *testing.T) {
	r := startRackWithTokens(t, testlab.Options{Machines: 2, BMC: testlab.IPMI})
	r.installList("node02")
	r.writeList("", "node01", "node02")
	statement := fmt.Sprintf("moved_macs = [%q, %q]\n", r.Nodes[0].MAC, r.Nodes[1].MAC)
	r.Write(strings.Replace(r.ReadFile("main.tf"), "hostgroup_id", statement+"hostgroup_id", 1))
	for range 2 {
		r.show(r.Try("apply")).ExpectNoCrash()
		r.expectErasures(0, 0)
	}
	r.expectNoneArmed()
}

// Each step alone looks harmless: a MAC is edited in Foreman, and later a new row has the old one.
func TestAccMachineStaysInUseAfterItsMACIsEditedInForeman(t *testing.T) {
	r := startRackWithTokens(t, testlab.Options{Machines: 1, BMC: testlab.IPMI})
	r.install()
	r.powerOffAll()
	r.Admin.UpdateHost("node01", fmt.Sprintf(`{"mac": %q}`, newBoard().MAC))

	other := r.otherState()
	other.Hosts[0].Name = "second"
	other.write()
	other.expectRefused("node01", "second")
}

// The plan cannot see these MACs, so the apply has to refuse.
func TestAccListThatIsKnownOnlyInTheApplyErasesNothing(t *testing.T) {
	eachBMC(t, testlab.Options{Machines: 2}, func(t *testing.T, r *rack) {
		write := func(names string) {
			r.Writef(`
locals { names = %s }

resource "terraform_data" "row" {
  count = length(local.names)
  input = merge(var.machines[local.names[count.index]], { name = local.names[count.index] })
}

resource "foreman_host" "node" {
  count      = length(local.names)
  name       = terraform_data.row[count.index].output.name
  interfaces = { eno1 = { mac = terraform_data.row[count.index].output.mac, primary = true, provision = true } }
  %s
}

resource "foreman_build_token" "node" {
  count    = length(local.names)
  host_id  = foreman_host.node[count.index].id
  bmc      = { address = terraform_data.row[count.index].output.bmc_address }
  triggers = { release = "1" }
}`, names, r.HostArguments)
		}
		write(`["node02"]`)
		r.Apply()
		r.awaitInstalls()
		r.powerOffAll()

		write(`["node01", "node02"]`)
		path := r.Admin.HostPath("node02")
		// Terraform may reach either host first. The target picks the order in which the shifted record is edited first.
		r.ExpectNoWrites(func() {
			r.Try("apply", "-target=foreman_host.node[0]").Expect("Error: Provider produced inconsistent final plan", "node02", "plan again")
		})
		r.expectApplyRefused("-refresh=true", "node02")
		r.expectNoneArmed()

		write(`["node02"]`)
		r.applyUndisturbed()
		r.Admin.Get(path).Get("mac").Expect(r.Node("node02").MAC)
	})
}
