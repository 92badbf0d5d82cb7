package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/ipmibmc"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/testlab"
)

// rackModule returns the same rack with a new workspace, whose root is modules/rack.
func (r *rack) rackModule() *rack {
	module := *r
	module.Workspace = r.Example("modules/rack")
	// The module declares only one of the lab's variables.
	module.WriteFile("lab.auto.tfvars.json", fmt.Sprintf(`{"hostgroup": %q}`, r.Variables().Hostgroup))
	module.signInModule(r.Variables().ForemanUsername, r.Variables().ForemanPassword)
	module.Set("release", "1")
	module.Set("parameters", map[string]string{"test": r.tag})
	module.setInventory("")
	return &module
}

func (r *rack) signInModule(username, password string) {
	r.WriteFile("provider.tf", fmt.Sprintf(`provider "foreman" {
  url      = %q
  username = %q
  password = %q
  bmc      = { username = %q, password = %q }
}`, r.URL, username, password, testlab.BMCUsername, testlab.BMCPassword))
}

// setInventory lists every machine under its name and a suffix. It declares no serial numbers.
func (r *rack) setInventory(suffix string) {
	machines := map[string]any{}
	for _, node := range r.Nodes {
		machines[node.Name+suffix] = map[string]string{"mac": node.MAC, "bmc_address": node.BMC.Address()}
	}
	r.Set("machines", machines)
}

// installedModule has an IPMI and a Redfish machine, installed and off. Only Foreman can tell that they are in use.
func installedModule(t *testing.T) *rack {
	r := startRackWithTokens(t, testlab.Options{Machines: 2}).rackModule()
	r.Apply()
	r.powerOffAll()
	r.Node("node02").SetBootEntry("")
	return r
}

func (r *rack) dropInventory() {
	r.t.Helper()
	r.Set("machines", map[string]any{})
	r.Apply()
}

func TestAccRowThatIsDroppedAndPutBackIsStillInUse(t *testing.T) {
	r := installedModule(t)
	r.dropInventory()
	r.setInventory("")
	r.expectRefused("node01", "node02", "in use", "deleted", "if_in_use")

	r.Set("if_in_use", "adopt")
	r.show(r.Apply())
	r.ExpectInstalls(map[string]int{"node01": 1, "node02": 1})
	r.expectErasures(0, 0)
}

func TestAccServerMovedToAnotherStateIsStillInUse(t *testing.T) {
	r := installedModule(t)
	other := r.rackModule()
	other.setInventory("-b")
	other.expectRefused("node01-b", "node02-b")

	r.dropInventory()
	other.expectRefused("node01-b", "node02-b", "in use", "deleted", "if_in_use")

	other.Set("if_in_use", "erase")
	other.show(other.Apply()).Expect("This apply ERASES and reinstalls host node01-b")
	r.expectErasures(1, 1)
}

func TestAccDeletedRecordUnderANewKeyIsStillInUse(t *testing.T) {
	r := installedModule(t)
	for _, node := range r.Nodes {
		r.Admin.Delete(r.Admin.HostPath(node.Name))
	}
	r.setInventory("-b")
	r.expectRefused("node01-b", "node02-b", "in use", "deleted", "if_in_use")
	r.expectErasures(0, 0)
}

func TestAccSavedFirstInstallIsRefusedOnceTheMachineHasBeenUsed(t *testing.T) {
	r := startRackWithTokens(t, testlab.Options{Machines: 2})
	late := r.otherState()
	late.write()
	late.show(late.SavePlan("first")).Expect(r.Nodes[0].Serial, r.Nodes[1].Serial, "overwrites its disks")

	r.install()
	r.Destroy()
	r.powerOffAll()
	r.Node("node02").SetBootEntry("")
	late.expectApplyRefused("first", "node01", "node02", "in use")
	r.expectNoneArmed()
}

// accountWithout returns a login that has every permission of a rack but one.
func (r *rack) accountWithout(denied string) (username, password string) {
	r.t.Helper()
	username = "blind-" + strings.ToLower(r.tag)
	password = "Password-" + r.tag
	role := r.Admin.Post("/api/roles", fmt.Sprintf(`{"role": {"name": %q}}`, username)).Get("id").Int()
	byType := map[string][]int64{}
	for name, permission := range r.Admin.Get("/api/permissions?per_page=all").Get("results").By("name") {
		resource := permission.Get("resource_type").String()
		if name != denied && (resource == "Host" || resource == "Parameter" || strings.HasPrefix(name, "assign_") || strings.HasPrefix(name, "view_")) {
			byType[resource] = append(byType[resource], permission.Get("id").Int())
		}
	}
	for _, ids := range byType {
		r.Admin.Post("/api/filters", map[string]any{"filter": map[string]any{"role_id": role, "permission_ids": ids}})
	}
	seed := r.Seed()
	r.Admin.Post("/api/users", map[string]any{"user": map[string]any{
		"login": username, "password": password, "auth_source_id": 1, "role_ids": []int64{role},
		"organization_ids": []int{seed.OrganizationID}, "location_ids": []int{seed.LocationID},
	}})
	return username, password
}

func TestAccAccountWithoutAuditsInstallsOnlyWithConsent(t *testing.T) {
	r := installedModule(t)
	r.dropInventory()
	r.signInModule(r.accountWithout("view_audit_logs"))
	r.setInventory("")
	r.expectRefused("node01", "node02", "view_audit_logs", `if_in_use = "erase"`)

	// Adopting is no consent to erase, and evidence that could not be read is doubt.
	r.Set("if_in_use", "adopt")
	r.ExpectNoWrites(func() { r.show(r.Try("apply")).Failed("view_audit_logs") })

	r.Set("if_in_use", "erase")
	r.show(r.Apply())
	r.expectErasures(1, 1)
	r.ExpectEmptyPlan()
}

func TestAccUnreadableAuditsAreDoubt(t *testing.T) {
	r := startRackWithTokens(t, testlab.Options{Machines: 1})
	r.write()
	r.SavePlan("first")
	r.Tap.Inject(func(request fault.Request) fault.Fault {
		if strings.Contains(request.Path, "/api/audits") {
			return fault.DoneButError
		}
		return fault.None
	})
	r.expectApplyRefused("first", "node01", "audit")
	r.expectNoneArmed()
}

func TestAccCancelledFirstInstallThatFinishedIsInUse(t *testing.T) {
	r := startRackWithTokens(t, testlab.Options{Machines: 4, InstallTime: testlab.HoldInstalls})
	r.declareSerials()
	r.Apply()
	for _, node := range r.Nodes {
		r.Admin.UpdateHost(node.Name, `{"build": false}`)
	}
	r.FinishInstalls()
	// The first two run, and the others have been turned off since.
	r.Node("node03").PowerOff()
	r.Node("node04").PowerOff()

	r.edit(func(row *acctest.Host) { row.Release = "2" })
	r.expectRefused("node01", "node02", "node03", "node04", "in use", "allow_reinstall")

	r.edit(func(row *acctest.Host) { row.Token.Declare(consent) })
	r.install()
	r.expectErasures(1, 1, 1, 1)
}

func TestAccFirstInstallThatReportedFailureNeedsNoConsent(t *testing.T) {
	r := startRackWithTokens(t, testlab.Options{Machines: 2})
	for _, node := range r.Nodes {
		node.FailNextInstall("no disk found")
	}
	r.declareSerials()
	r.Apply()
	acctest.Eventually(t, "both installs fail", func() bool { return !r.isArmed("node01") && !r.isArmed("node02") })

	r.edit(func(row *acctest.Host) { row.Release = "2" })
	r.install()
	r.ExpectInstalls(map[string]int{"node01": 2, "node02": 2})
}

func TestAccMachineStartedAfterThePlanIsNotInstalled(t *testing.T) {
	r := startRackWithTokens(t, testlab.Options{Machines: 2})
	r.declareSerials()
	r.SavePlan("first")
	r.startWithData()
	r.expectApplyRefused("first", "node01", "node02", "in use")
	r.expectNoneArmed()
}

func TestAccMachineStartedJustBeforeItsBootIsNotInstalled(t *testing.T) {
	eachBMC(t, testlab.Options{Machines: 1}, func(t *testing.T, r *rack) {
		r.declareSerials()
		r.applyWith(arms, func(*acctest.Command) fault.Fault {
			r.startWithData()
			return fault.None
		}).Failed("node01")
		r.expectCount("node01", machine.PowerOff, 0)
		r.expectNoneArmed()

		// Our own abandoned attempt is no excuse for the next one.
		r.ExpectNoMachineEvents(func() { r.show(r.Try("apply")).Failed("node01", "in use") })
		r.expectErasures(0)
	})
}

func TestAccMachineThatGoesOffAfterAPlanToAdoptIsNotInstalled(t *testing.T) {
	r := startRackWithTokens(t, testlab.Options{Machines: 2})
	r.startWithData()
	r.edit(func(row *acctest.Host) { row.Token.Declare(`if_in_use = "adopt"`) })
	r.show(r.SavePlan("adopt")).Expect("This apply adopts host")
	r.powerOffAll()
	r.ExpectNoMachineEvents(func() { r.show(r.Try("apply", "adopt")) })
	r.expectNoneArmed()
}

func TestAccMachineOfAnExistingHostThatGoesOffAfterAPlanToAdoptIsNotInstalled(t *testing.T) {
	r := startRackWithTokens(t, testlab.Options{Machines: 2})
	r.startWithData()
	r.edit(func(row *acctest.Host) { row.Token.Remove() })
	r.Apply()
	r.edit(func(row *acctest.Host) {
		row.Token.Declare(`if_in_use = "adopt"`)
	})
	r.SavePlan("adopt").Expect("This apply adopts host")
	r.powerOffAll()
	r.ExpectNoMachineEvents(func() { r.show(r.Try("apply", "adopt")) })
	r.expectNoneArmed()
}

func TestAccBootEntryShowsThatAnUnknownMachineIsInUse(t *testing.T) {
	r := startRackWithTokens(t, testlab.Options{Machines: 1, BMC: testlab.Redfish})
	r.write()
	r.SavePlan("blank")
	r.Node("node01").SetData(true)
	r.Node("node01").SetBootEntry("Red Hat Enterprise Linux")
	r.expectRefused("node01", "in use", "Red Hat Enterprise Linux", "if_in_use")
	r.expectApplyRefused("blank", "node01", "Red Hat Enterprise Linux")

	r.Hosts[0].Token.Declare(`if_in_use = "erase"`)
	r.install().Expect("This apply ERASES")
	r.expectErasures(1)
}

func TestAccSavedReinstallIsNotReplayed(t *testing.T) {
	r := startRackWithTokens(t, testlab.Options{Machines: 2})
	r.declareSerials()
	r.install()
	for _, row := range r.Hosts {
		r.askForReinstall(row)
	}
	stale := r.otherState()
	stale.write()
	stale.RestoreState(r.RawState())
	stale.SavePlan("second")

	r.edit(func(row *acctest.Host) { row.Release = "3" })
	r.install()
	stale.expectApplyRefused("second", "node01", "node02")
	r.expectErasures(1, 1)
}

// No marker holds these machines' serial numbers, so only their MACs lead to the deleted records.
func TestAccMachineThatOthersInstalledIsInUseAfterItsRecordIsDeleted(t *testing.T) {
	r := startRackWithTokens(t, testlab.Options{Machines: 2})
	for _, node := range r.Nodes {
		r.Admin.Post("/api/hosts", map[string]any{"host": map[string]any{
			"name": node.Name, "mac": node.MAC, "hostgroup_id": r.HostgroupID(), "build": true,
			"host_parameters_attributes": []map[string]string{{"name": "test", "value": r.tag}},
		}})
		node.SetOverride(machine.Override{Device: machine.Network})
		node.PowerOn()
	}
	r.awaitInstalls()
	r.powerOffAll()
	for _, node := range r.Nodes {
		node.SetBootEntry("")
		r.Admin.Delete(r.Admin.HostPath(node.Name))
	}
	r.write()
	r.expectRefused("node02", "in use", "deleted")

	// With two new IPMI hosts, the plan may be unable to pair each token with its MAC.
	r.Hosts[1].Token.Remove()
	r.write()
	r.expectApplyRefused("-refresh=true", "node01", "in use", "deleted")
}

func TestAccRowThatIsDroppedDuringItsInstallIsStillInUse(t *testing.T) {
	r := startRackWithTokens(t, testlab.Options{Machines: 1, BMC: testlab.IPMI, InstallTime: testlab.HoldInstalls})
	r.write()
	r.Apply()
	r.Destroy()
	r.FinishInstalls()
	r.powerOffAll()
	r.expectRefused("node01", "in use", "if_in_use")
}

func TestAccAdoptedRowThatIsDroppedIsStillInUse(t *testing.T) {
	r := startRackWithTokens(t, testlab.Options{Machines: 2, EachIPMI: func(config *ipmibmc.Config) { config.Quirks.NoIdentity = true }})
	r.startWithData()
	r.edit(func(row *acctest.Host) { row.Token.Declare(`if_in_use = "adopt"`) })
	r.Apply()
	r.Destroy()
	r.powerOffAll()
	r.edit(func(row *acctest.Host) { row.Token.Declare() })
	r.expectApplyRefused("-refresh=true", "node02", "in use")
	r.Hosts = r.Hosts[:1]
	r.write()
	r.expectApplyRefused("-refresh=true", "node01", "in use")
}

// An adopted machine has no install time, so after a swap of its board only the audits of its deleted parameters show use.
func TestAccSwappedBoardStaysInUseAfterItsParametersAreDeleted(t *testing.T) {
	t.Parallel()
	for name, deletedAfterEdit := range map[string]bool{"before the MAC is edited": false, "after the MAC is edited": true} {
		t.Run(name, func(t *testing.T) {
			r := startRackWithTokens(t, testlab.Options{Machines: 1, BMC: testlab.IPMI})
			node, row := r.Nodes[0], r.Hosts[0]
			r.startWithData()
			row.Token.Declare(`if_in_use = "adopt"`)
			r.install()
			r.powerOffAll()
			r.Run("state", "rm", "foreman_build_token.node01")

			board := newBoard()
			row.Arguments = fmt.Sprintf("moved_macs = [%q]", row.MAC)
			row.MAC = board.MAC
			node.SwapBoard(board.MAC, board.Serial, board.UUID)
			row.Token.Declare()
			r.write()
			if deletedAfterEdit {
				r.applyUndisturbed("-target=foreman_host.node01")
			}
			r.Admin.UpdateHost("node01", `{"host_parameters_attributes": []}`)
			r.expectRefused("node01", "in use", "if_in_use")

			r.applyUndisturbed("-target=foreman_host.node01")
			r.expectRefused("node01", "in use", "if_in_use")
			r.expectErasures(0)
		})
	}
}

func TestAccArmedHostDoesNotGetTheMACOfARunningMachine(t *testing.T) {
	t.Parallel()
	for name, stated := range map[string]bool{"a board that moved_macs lists": true, "a MAC that was mistyped": false} {
		t.Run(name, func(t *testing.T) {
			r := startRackWithTokens(t, testlab.Options{Machines: 1, BMC: testlab.IPMI})
			row, rightMAC := r.Hosts[0], r.Hosts[0].MAC
			row.MAC = newBoard().MAC
			row.Token.Declare(`boot = "none"`)
			r.write()
			r.Apply()
			r.startWithData()

			if stated {
				row.Arguments = fmt.Sprintf("moved_macs = [%q]", row.MAC)
			}
			row.MAC = rightMAC
			r.write()
			r.expectRefused("node01", "is armed", rightMAC, "Cancel build")

			// With no statement, a machine that is off shows no use.
			r.powerOffAll()
			if stated {
				r.expectRefused("node01", "is armed", rightMAC)
			} else {
				r.applyUndisturbed()
			}
		})
	}
}
