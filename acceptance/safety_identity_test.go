package acceptance

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/testlab"
)

const (
	keepOff = `state = "off"`
	keepOn  = `state = "on"`
)

// holdBootsUntilArmed delays the first commands to the BMCs until Foreman shows every host as armed.
func (r *rack) holdBootsUntilArmed() {
	awaitArmed := sync.OnceFunc(func() {
		for deadline := time.Now().Add(acctest.Patience(5 * time.Second)); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
			status, armed := r.Admin.Try(http.MethodGet, "/api/hosts?search=build+%3D+true&thin=true", nil)
			if status == http.StatusOK && armed.Get("subtotal").Int() == int64(len(r.Nodes)) {
				return
			}
		}
	})
	r.Tap.Inject(func(request fault.Request) fault.Fault {
		if commandsBMC(request) && strings.Contains(request.Path, "chassis-control") {
			awaitArmed()
		}
		return fault.None
	})
}

// installSwapped installs two IPMI machines through each other's addresses.
func installSwapped(t *testing.T) *rack {
	r := startRackWithTokens(t, testlab.Options{Machines: 2, BMC: testlab.IPMI})
	r.holdBootsUntilArmed()
	r.swapAddresses()
	r.install()
	r.ExpectInstalls(map[string]int{"node01": 1, "node02": 1})
	return r
}

func (r *rack) swapAddresses() {
	r.Hosts[0].BMCAddress, r.Hosts[1].BMCAddress = r.Hosts[1].BMCAddress, r.Hosts[0].BMCAddress
}

func TestAccAdoptedHostWhoseAddressLeadsToANeighbourIsNotReinstalled(t *testing.T) {
	t.Parallel()
	for name, adoption := range map[string]string{"record_only": "record_only = true", "if_in_use": `if_in_use = "adopt"`} {
		t.Run(name, func(t *testing.T) {
			r := startRackWithTokens(t, testlab.Options{Machines: 2, BMC: testlab.IPMI})
			r.startWithData()
			r.Hosts = r.Hosts[:1]
			r.Hosts[0].Token.Declare(adoption)
			r.write()
			r.applyUndisturbed()

			testlab.ExchangeBMCAddresses(r.Nodes[0], r.Nodes[1])
			r.askForReinstall(r.Hosts[0])
			r.expectRefused("node01", r.Node("node02").Serial)

			r.Hosts[0].BMCAddress = r.Node("node02").BMC.Address()
			r.declareSerials()
			r.install()
			r.expectErasures(1, 0)
			r.expectCount("node02", machine.PowerOff, 0)
		})
	}
}

func TestAccAddressThatChangesHandsAfterThePlanGetsNoCommand(t *testing.T) {
	eachBMC(t, testlab.Options{Machines: 6}, func(t *testing.T, r *rack) {
		r.Hosts = r.Hosts[:3]
		r.Hosts[2].Reboot.Declare(restart(1))
		r.declareSerials()
		r.install()
		r.askForReinstall(r.Hosts[0])
		r.Hosts[1].Power.Declare(keepOff)
		r.Hosts[2].Reboot.Declare(restart(2))
		r.write()
		r.SavePlan("saved")

		r.startWithData()
		for index := range 3 {
			testlab.ExchangeBMCAddresses(r.Nodes[index], r.Nodes[index+3])
		}
		r.expectApplyRefused("saved", r.Nodes[3].Serial, r.Nodes[4].Serial, r.Nodes[5].Serial)
		r.expectNoneArmed()
	})
}

func TestAccNewHostWithANeighboursAddressIsRefused(t *testing.T) {
	eachBMC(t, testlab.Options{Machines: 2}, func(t *testing.T, r *rack) {
		added := r.Hosts[1]
		r.Hosts = r.Hosts[:1]
		r.install()
		r.powerOffAll()

		// The neighbour is in another state, so only Foreman can tell whose address it is.
		other := r.otherState()
		other.Hosts = []*acctest.Host{added}
		added.BMCAddress = r.Hosts[0].BMCAddress
		other.write()
		cause := "node01"
		if strings.HasPrefix(added.BMCAddress, "redfish") {
			cause = r.Node("node01").MAC
		}
		other.expectRefused("node02", cause, "bmc.address")

		added.Token.Declare(`if_in_use = "erase"`)
		added.BMCArguments = "require_identity = false"
		other.write()
		r.ExpectNoWrites(func() { other.ApplyFails("node02", cause) })

		added.BMCAddress = r.Node("node02").BMC.Address()
		other.install()
		r.ExpectInstalls(map[string]int{"node01": 1, "node02": 1})
	})
}

func TestAccAddressesSwappedFromTheStartCutNoPower(t *testing.T) {
	r := installSwapped(t)

	r.askForReinstall(r.Hosts[0])
	r.expectRefused("node01", "bmc.serial")

	// The serial number on the label shows that the address is wrong.
	r.Hosts[0].BMCArguments = r.serial("node01")
	r.write()
	r.ExpectNoWrites(func() { r.show(r.Try("apply")).Failed("node01", r.Node("node02").Serial) })

	r.swapAddresses()
	r.install()
	r.expectErasures(1, 0)
	r.expectCount("node02", machine.PowerOff, 0)
	r.ExpectEmptyPlan()
}

func TestAccSwappedAddressesCanBeCorrectedWithNothingElse(t *testing.T) {
	r := installSwapped(t)

	r.swapAddresses()
	r.write()
	r.applyUndisturbed()
	r.ExpectEmptyPlan()
}

func TestAccPowerStateOfTheWrongMachineIsAnError(t *testing.T) {
	eachBMC(t, testlab.Options{Machines: 2}, func(t *testing.T, r *rack) {
		meant, other := r.Nodes[0], r.Nodes[1]
		write := func(address string) {
			r.Writef("resource \"foreman_power_state\" \"node01\" {\nbmc = { address = %q, serial = %q }\n%s\n}", address, meant.Serial, keepOff)
		}
		meant.PowerOn()
		write(other.BMC.Address())
		r.ExpectNoMachineEvents(func() { r.show(r.Try("apply")).Failed(meant.Serial, other.Serial) })

		write(meant.BMC.Address())
		r.Apply()
		r.expectCount("node01", machine.PowerOff, 1)

		meant.PowerOn()
		testlab.ExchangeBMCAddresses(meant, other)
		r.ExpectNoWrites(func() { r.show(r.Try("plan")).Failed(meant.Serial, other.Serial) })
		r.show(r.Try("plan", "-refresh-only")).Expect("wrong machine", other.Serial)

		write(other.BMC.Address())
		r.Apply()
		r.expectCount("node01", machine.PowerOff, 2)
	})
}

func TestAccSwappedBoardIsStoredWithNoInstall(t *testing.T) {
	eachBMC(t, testlab.Options{Machines: 1}, func(t *testing.T, r *rack) {
		node, row := r.Nodes[0], r.Hosts[0]
		row.Wait.Declare()
		row.Power.Declare(keepOn)
		r.declareSerials()
		r.install()

		old := node.Board()
		board := newBoard()
		node.SwapBoard(board.MAC, board.Serial, board.UUID)
		node.PowerOn()
		row.MAC = board.MAC
		r.declareSerials()
		r.expectRefused("node01", "bmc.replaces")

		row.BMCArguments += fmt.Sprintf("\nreplaces = %q", old.Serial)
		r.write()
		r.applyUndisturbed()

		// With no serial number declared, only the stored identity can confirm the machine.
		row.BMCArguments = ""
		r.write()
		r.applyUndisturbed()
		r.ExpectEmptyPlan().ExpectNoWarnings()
		r.Admin.Host("node01").Get("mac").Expect(board.MAC)
		r.expectErasures(0)

		r.askForReinstall(row)
		r.install()
		r.expectErasures(1)
	})
}

func TestAccUnconfirmedRunningMachineKeepsItsPower(t *testing.T) {
	r := startRackWithTokens(t, testlab.Options{Machines: 3, BMC: testlab.IPMI})
	r.Hosts[2].Reboot.Declare(restart(1))
	r.install()

	r.askForReinstall(r.Hosts[0])
	r.Hosts[1].Power.Declare(keepOff)
	r.Hosts[2].Reboot.Declare(restart(2))
	r.write()
	r.expectRefused("node01", "node02", "node03", "bmc.serial", "require_identity = false")

	r.edit(func(row *acctest.Host) { row.BMCArguments = "require_identity = false" })
	r.install()
	r.expectErasures(1, 0, 0)
	for _, node := range r.Nodes {
		r.expectCount(node.Name, machine.PowerOff, 1)
	}
}

func TestAccSerialMACOrFactsConfirmAMachine(t *testing.T) {
	r := startRackWithTokens(t, testlab.Options{Machines: 3})
	r.install()
	// node02 has Redfish, which reports its MAC.
	r.Hosts[0].BMCArguments = r.serial("node01")
	r.uploadSerialFact("node03", r.Node("node03").Serial)
	for _, row := range r.Hosts {
		r.askForReinstall(row)
	}
	r.install()
	r.expectErasures(1, 1, 1)
}

func (r *rack) uploadSerialFact(name, serial string) {
	r.t.Helper()
	fqdn := r.Admin.Host(name).Get("name").String()
	facts := map[string]any{
		"fqdn": fqdn, "serialnumber": serial, "dmi": map[string]any{"product": map[string]string{"serial_number": serial}},
		"operatingsystem": "LabOS", "operatingsystemrelease": "9",
	}
	r.Admin.Post("/api/hosts/facts", map[string]any{"name": fqdn, "facts": facts})
}

func TestAccFactsOfAnotherMachineDoNotConfirm(t *testing.T) {
	r := installSwapped(t)
	r.uploadSerialFact("node01", r.Node("node01").Serial)

	r.askForReinstall(r.Hosts[0])
	r.expectRefused("node01", r.Node("node02").Serial)

	r.swapAddresses()
	r.install()
	r.expectErasures(1, 0)
	r.expectCount("node02", machine.PowerOff, 0)
}

func TestAccLoneInstallConfirmsAMachine(t *testing.T) {
	t.Parallel()
	for name, waits := range map[string]bool{"with a wait": true, "with no wait": false} {
		t.Run(name, func(t *testing.T) {
			r := startRackWithTokens(t, testlab.Options{Machines: 2, BMC: testlab.IPMI})
			r.Hosts = r.Hosts[:1]
			if waits {
				r.Hosts[0].Wait.Declare()
			}
			r.install()
			r.askForReinstall(r.Hosts[0])
			r.install()
			r.expectErasures(1, 0)

			// A mismatch is refused whatever require_identity says.
			r.Node("node02").PowerOn()
			testlab.ExchangeBMCAddresses(r.Nodes[0], r.Nodes[1])
			r.Hosts[0].BMCArguments = "require_identity = false"
			r.askForReinstall(r.Hosts[0])
			r.ExpectNoWrites(func() { r.show(r.Try("apply")).Failed("node01", r.Node("node02").Serial) })
		})
	}
}

// node01's token starts the wrong machine while it is the only one. node01 reports back only because node02's token starts it later.
func TestAccSwappedAddressesInstalledOneAfterTheOtherAreNotConfirmed(t *testing.T) {
	t.Parallel()
	for name, twoRuns := range map[string]bool{"in one run": false, "in two runs": true} {
		t.Run(name, func(t *testing.T) {
			r := startRackWithTokens(t, testlab.Options{Machines: 2, BMC: testlab.IPMI})
			r.swapAddresses()
			const afterNode01 = "depends_on = [foreman_build_token.node01]"
			r.Hosts[1].Token.Declare(afterNode01)
			if twoRuns {
				r.Hosts[1].Token.Remove()
				r.write()
				r.Apply()
				r.Hosts[1].Token.Declare(afterNode01)
			}
			r.write()
			r.Apply()
			// node02 found no build at its first boot, and someone restarts it from the network.
			r.Node("node02").SetOverride(machine.Override{Device: machine.Network})
			r.Node("node02").Reset()
			r.awaitInstalls()
			r.ExpectInstalls(map[string]int{"node01": 1, "node02": 1})

			r.askForReinstall(r.Hosts[0])
			r.expectApplyRefused("-refresh=true", "node01", "bmc.serial")
		})
	}
}

func TestAccFactsThatContradictTheBMCAreAMismatch(t *testing.T) {
	r := installSwapped(t)
	r.uploadSerialFact("node01", r.Node("node01").Serial)
	r.Hosts[0].BMCArguments = "require_identity = false"
	r.askForReinstall(r.Hosts[0])
	r.expectApplyRefused("-refresh=true", r.Node("node01").Serial, r.Node("node02").Serial)
}

func TestAccPowerStateWithANeighboursAddressSendsNoCommand(t *testing.T) {
	r := startRackWithTokens(t, testlab.Options{Machines: 2, BMC: testlab.IPMI})
	added := r.Hosts[1]
	r.Hosts = r.Hosts[:1]
	r.install()
	r.powerOffAll()

	other := r.otherState()
	other.Hosts = []*acctest.Host{added}
	added.BMCAddress = r.Hosts[0].BMCAddress
	added.Token.Remove()
	added.Power.Declare(keepOn)
	other.write()
	other.expectApplyRefused("-refresh=true", "node01", "bmc.address")
}

func TestAccPowerOffOnDestroyChecksTheMachine(t *testing.T) {
	eachBMC(t, testlab.Options{Machines: 2}, func(t *testing.T, r *rack) {
		r.startWithData()
		r.Hosts = r.Hosts[:1]
		r.Hosts[0].Token.Remove()
		r.Hosts[0].Power.Declare(keepOn + "\non_destroy = \"off\"")
		r.declareSerials()
		r.Apply()
		testlab.ExchangeBMCAddresses(r.Nodes[0], r.Nodes[1])
		r.ExpectNoMachineEvents(func() { r.show(r.Try("destroy", "-refresh=false")).Failed("node01", r.Node("node02").Serial) })
	})
}
