package acceptance

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/testlab"
)

// expectPolicy saves a plan as "checked", and requires that the example policy objects to exactly these resources. It returns the plan's JSON.
func (r *rack) expectPolicy(planArgs []string, want ...string) string {
	r.t.Helper()
	if _, err := exec.LookPath("jq"); err != nil {
		acctest.SkipForMissingTool(r.t, "install jq")
	}
	r.SavePlan("checked", planArgs...)
	plan := r.Run("show", "-json", "checked").Stdout
	r.WriteFile("plan.out", plan)
	policy := acctest.RepoPath(r.t, "examples/policy/disruptions.jq")
	result := acctest.StartCommand(r.t, r.Workspace.Dir, os.Environ(), "jq", "-r", "-f", policy, "plan.out").Wait()
	var got []string
	for line := range strings.Lines(result.Stdout) {
		address, _, _ := strings.Cut(line, " may ")
		got = append(got, strings.TrimPrefix(address, "foreman_"))
	}
	slices.Sort(got)
	if !slices.Equal(got, want) || (result.ExitCode == 0) != (len(want) == 0) {
		r.t.Fatalf("the policy exited with %d for %q, want %q:\n%s", result.ExitCode, got, want, result)
	}
	return plan
}

func TestAccPolicyMatchesExactlyThePlansThatMayDisrupt(t *testing.T) {
	r := startRackWithSerials(t, testlab.Options{Machines: 8, InstallTime: testlab.HoldInstalls})
	r.setTokens("1", consent)
	r.removeTokens("node08")
	r.setReboot("node04", 1)
	r.setPower("node05", "on", "depends_on = [foreman_build_token.node05]")
	r.setPower("node06", "on", "depends_on = [foreman_build_token.node06]", `on_destroy = "off"`)
	r.expectPolicy(nil)
	r.Apply("checked")
	r.awaitInstalls()

	// Without consent, or with nothing to install, a token erases nothing. Nor was node08 ever in use.
	r.Extra = releaseKnownAtApply("1", 1)
	r.setToken("node02", "", triggersKnownAtApply)
	r.Host("node03").Token.Key = "renamed"
	r.setToken("node03", "1", `if_in_use = "erase"`)
	r.RemoveHost("node08")
	r.setToken("node01", "2", consent)
	r.setReboot("node04", 2)
	r.setPower("node05", "off")
	r.Host("node06").Power.Remove()
	r.RemoveHost("node07")
	r.write()
	plan := r.expectPolicy(nil, "build_token.node01", "host.node07", "power_state.node05", "power_state.node06", "reboot.node04")
	if !strings.Contains(plan, "ERASES") {
		t.Error("the plan of a reinstall does not say ERASES")
	}
	r.Apply("checked")
	r.awaitInstalls()
	r.expectErasures(1, 0, 0, 0, 0, 0, 0, 0)

	for _, args := range [][]string{nil, {"-refresh=false"}} {
		if plan := r.expectPolicy(args); strings.Contains(plan, "ERASES") {
			t.Errorf("with %q, the plan after a reinstall says ERASES", args)
		}
	}

	r.Extra = releaseKnownAtApply("1", 2)
	r.setToken("node02", "", triggersKnownAtApply, consent)
	r.expectPolicy([]string{"-replace=foreman_host.node06"}, "build_token.node02", "host.node06")
}

func TestAccPolicyMatchesARebootAction(t *testing.T) {
	acctest.NeedsCLI(t, "1.14.0", "")
	r := startRack(t, testlab.Options{Machines: 1})
	r.Extra = "action \"foreman_reboot\" \"now\" {\nconfig {\n" + r.bmcOf("node01", "") + "\n}\n}"
	r.write()
	r.expectPolicy([]string{"-invoke=action.foreman_reboot.now"}, "action.foreman_reboot.now")
}
