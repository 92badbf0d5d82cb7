package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/testlab"
)

// expectDiagnostic requires an error or a warning about a resource, with each of the texts.
func expectDiagnostic(t *testing.T, diagnostics acctest.Diagnostics, address string, texts ...string) string {
	t.Helper()
	var said string
	for _, diagnostic := range diagnostics.All {
		if diagnostic.Address == address {
			said += fmt.Sprintf("%s: %s: %s\n", diagnostic.Severity, diagnostic.Summary, diagnostic.Detail)
		}
	}
	t.Log(said)
	for _, text := range texts {
		if !strings.Contains(said, text) {
			t.Errorf("nothing about %s says %q:\n%s", address, text, said)
		}
	}
	return said
}

// A token does not know the name of a host that is yet to be made, so the resource's address has to name it.
func TestAccFirstPlanChecksTheBMCOfANewHost(t *testing.T) {
	eachBMC(t, testlab.Options{Machines: 4}, func(t *testing.T, r *rack) {
		r.Hosts[0].BMCArguments = `serial = "MISTYPED"`
		r.Hosts[1].BMCArguments = `timeout = "1s"`
		r.Node("node02").Embedded().SetSilent(true)
		r.Node("node03").PowerOn()
		r.write()
		r.ExpectNoWrites(func() {
			diagnostics := r.Diagnostics("apply")
			expectDiagnostic(t, diagnostics, "foreman_build_token.node01", "error", r.Hosts[0].BMCAddress, "MISTYPED", r.Node("node01").Serial)
			expectDiagnostic(t, diagnostics, "foreman_build_token.node02", r.Hosts[1].BMCAddress, "does not answer")
			expectDiagnostic(t, diagnostics, "foreman_build_token.node04", "warning", r.Node("node04").Serial, "overwrites its disks")
			running := expectDiagnostic(t, diagnostics, "foreman_build_token.node03", "error", "powered on", "turn it off", "if_in_use")
			if strings.Index(running, "turn it off") > strings.Index(running, "if_in_use") {
				t.Errorf("the first advice is not to turn the machine off:\n%s", running)
			}
		})

		r.Hosts[0].BMCArguments = r.serial("node01")
		r.Hosts[1].BMCArguments = ""
		r.Node("node02").Embedded().SetSilent(false)
		r.Node("node03").PowerOff()
		r.install()
		r.ExpectInstalls(map[string]int{"node01": 1, "node02": 1, "node03": 1, "node04": 1})
	})
}

func TestAccFirstPlanShowsAnUntrustedCertificate(t *testing.T) {
	r := startRackWithTokens(t, testlab.Options{Machines: 1, BMC: testlab.Redfish, RedfishTLS: true})
	fingerprint := r.Node("node01").Redfish().Fingerprint()
	r.Set("bmc_ca_certificate", nil)
	r.write()
	r.ExpectNoWrites(func() { r.show(r.Try("plan")).Failed("node01", "certificate", fingerprint) })

	r.Hosts[0].BMCArguments = fmt.Sprintf("fingerprint = %q", fingerprint)
	r.install()
	r.ExpectInstalls(map[string]int{"node01": 1})
}

// The plan could not see that the machine is on, so the apply has to.
func TestAccPlanMadeWhileTheBMCWasSilentErasesNothing(t *testing.T) {
	r := startRackWithTokens(t, testlab.Options{Machines: 2})
	r.startWithData()
	r.edit(func(row *acctest.Host) { row.BMCArguments = `timeout = "2s"` })
	for _, node := range r.Nodes {
		node.Embedded().SetSilent(true)
	}
	r.SavePlan("blind")
	for _, node := range r.Nodes {
		node.Embedded().SetSilent(false)
	}
	r.expectApplyRefused("blind", "node01", "node02", "in use")
	r.expectNoneArmed()
}
