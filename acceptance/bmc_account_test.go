package acceptance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/testlab"
)

const firstSecret, secondSecret = "first-secret", "second-secret"

// accountsConfig has an account on each BMC of the variable bmcs, and a provider that needs no Foreman.
func accountsConfig(name, username, role string, version int, provider string) string {
	return fmt.Sprintf(`
variable "bmcs" {}
variable "password" { ephemeral = true }
provider "foreman" {
  %s
}
resource "foreman_bmc_account" %q {
  for_each            = var.bmcs
  bmc                 = { address = each.value }
  username            = %q
  role                = %q
  password_wo         = var.password
  password_wo_version = %d
}`, provider, name, username, role, version)
}

func startAccounts(t *testing.T) (*acctest.Lab, *acctest.Workspace) {
	t.Parallel()
	acctest.NeedsCLI(t, "1.11.0", "1.11.0")
	l := acctest.StartLab(t, testlab.Options{Machines: 2})
	w := acctest.NewWorkspace(t)
	w.Setenv("FOREMAN_BMC_USERNAME", testlab.BMCUsername)
	w.Setenv("FOREMAN_BMC_PASSWORD", testlab.BMCPassword)
	w.Setenv("TF_VAR_password", firstSecret)
	w.Set("bmcs", map[string]string{"node01": l.Node("node01").BMC.Address(), "node02": l.Node("node02").BMC.Address()})
	return l, w
}

func expectRole(t *testing.T, l *acctest.Lab, username, password, want string) {
	t.Helper()
	for _, node := range l.Nodes {
		if got := node.Embedded().RoleOf(username, password); got != want {
			t.Fatalf("%s: %s with that password is %q, want %q", node.Name, username, got, want)
		}
	}
}

func TestAccBMCAccountFromCreateToDestroy(t *testing.T) {
	l, w := startAccounts(t)
	w.Write(accountsConfig("ops", "ops", "ReadOnly", 1, ""))
	w.Apply()
	expectRole(t, l, "ops", firstSecret, "ReadOnly")

	// A password is set only with a new version, and a resource under a new name keeps the account.
	w.Setenv("TF_VAR_password", secondSecret)
	w.Write(accountsConfig("ops", "ops", "Operator", 1, ""))
	w.Apply()
	expectRole(t, l, "ops", firstSecret, "Operator")
	w.Setenv("TF_VAR_password", firstSecret)
	w.Write(accountsConfig("renamed", "ops", "Operator", 1, ""))
	w.Apply()
	expectRole(t, l, "ops", firstSecret, "Operator")
	if strings.Contains(w.RawState(), "secret") {
		t.Error("the state has a password")
	}

	// Another state has to import it, since it has another password.
	w.RestoreState("")
	w.Setenv("TF_VAR_password", secondSecret)
	l.ExpectNoWrites(func() { w.ApplyFails("ops@" + l.Node("node01").BMC.Address()) })
	w.Write(accountsConfig("ops", "ops", "Operator", 1, "") + `
import {
  for_each = var.bmcs
  to       = foreman_bmc_account.ops[each.key]
  id       = "ops@${each.value}"
}`)
	w.Apply()
	expectRole(t, l, "ops", secondSecret, "Operator")
	l.ExpectNoWrites(func() { w.ExpectEmptyPlan() })

	testlab.ExchangeBMCAddresses(l.Nodes[0], l.Nodes[1])
	l.ExpectNoWrites(func() { w.Try("destroy").Failed("but the account was made on") })
	l.Nodes[0].Embedded().SetMachine(l.Nodes[0].Machine)
	l.Nodes[1].Embedded().SetMachine(l.Nodes[1].Machine)
	w.Destroy()
	for _, node := range l.Nodes {
		if names := node.Embedded().Usernames(); !slices.Equal(names, []string{testlab.BMCUsername}) {
			t.Errorf("%s has %v", node.Name, names)
		}
	}
}

func TestAccBMCAccountRotatesTheProvidersOwnPassword(t *testing.T) {
	l, w := startAccounts(t)
	own := testlab.BMCUsername
	w.Write(accountsConfig("own", own, "Administrator", 1, ""))
	w.PlanFails("would lock the provider out")

	// The provider is killed just as a BMC takes the password. The power state logs in after the change.
	next := "bmc = { next_password = var.password }"
	w.Write(accountsConfig("own", own, "Administrator", 1, next) + `
resource "foreman_power_state" "node" {
  for_each = foreman_bmc_account.own
  bmc      = { address = each.value.bmc.address }
  state    = "on"
}`)
	started := make(chan *acctest.Command, 1)
	l.Tap.Inject(func(request fault.Request) fault.Fault {
		if request.Write && request.Server == "node02" {
			(<-started).KillProvider()
		}
		return fault.None
	})
	command := w.Start("apply")
	started <- command
	command.Wait()
	l.Tap.Inject(nil)
	acctest.Eventually(t, "node02 has the password", func() bool { return l.Node("node02").Embedded().RoleOf(own, firstSecret) != "" })
	w.Apply()
	expectRole(t, l, own, firstSecret, "Administrator")

	w.Setenv("FOREMAN_BMC_PASSWORD", firstSecret)
	w.ExpectEmptyPlan().ExpectNoWarnings()
	l.ExpectNoWrites(func() { w.Destroy() })
	expectRole(t, l, own, firstSecret, "Administrator")
}
