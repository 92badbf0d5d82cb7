package acceptance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/testlab"
)

// installingNow names the machines that are installing, in order.
func (r *rack) installingNow() (names []string) {
	for _, node := range r.Nodes {
		if node.Installing() {
			names = append(names, node.Name)
		}
	}
	return names
}

// mostAtOnce is the largest number of installs that overlapped, from an event on.
func (r *rack) mostAtOnce(from int) (most int) {
	now := 0
	for _, event := range r.Log.Events()[from:] {
		switch event.Kind {
		case machine.InstallStarted:
			now++
			most = max(most, now)
		case machine.InstallFinished, machine.InstallFailed:
			now--
		}
	}
	return most
}

func TestAccRolloutTakesTurnsStopsAndResumes(t *testing.T) {
	const hosts = 14
	r := startRackWithSerials(t, testlab.Options{Machines: hosts, InstallTime: testlab.HoldInstalls})
	r.setTokens("1")
	r.install()
	start := len(r.Log.Events())
	r.setTokens("2", consent, `rollout = { group = "rack \"7\"", max_parallel = 2 }`)

	apply := r.Start("apply")
	apply.Until("two installs", func() bool { return r.Installing() == 2 })
	first := r.installingNow()
	r.Node(first[0]).FinishInstall()
	apply.Until("a third install", func() bool { return r.Installing() == 2 })
	r.Node(first[1]).FailNextInstall("no disk")
	r.Node(first[1]).FinishInstall()
	result := apply.Wait()
	third := r.installingNow()
	if len(third) != 1 {
		t.Fatalf("installing after the failure: %v", third)
	}
	var untouched string
	for _, node := range r.Nodes {
		if !slices.Contains(append(first, third...), node.Name) {
			untouched += fmt.Sprintf(", %s.lab.example.test", node.Name)
			r.expectArmed(false, node.Name)
		}
	}
	result.Failed("starts no more installs", "Finished: "+first[0], "Failed: "+first[1], "Still installing: "+third[0], "Left untouched so far: "+untouched[2:])

	// The install that the first run left under way keeps its turn.
	// With more hosts than Terraform has slots, and no wait starting before the
	// last token is done, this is also the arrangement that could deadlock.
	var tokens []string
	for _, node := range r.Nodes {
		tokens = append(tokens, "foreman_build_token."+node.Name)
	}
	for _, node := range r.Nodes {
		if node.Name != first[1] {
			r.setWait(node.Name, "depends_on = ["+strings.Join(tokens, ", ")+"]")
		}
	}
	apply = r.Start("apply")
	apply.Until("the rollout to resume", func() bool { return r.Installing() >= 2 })
	for _, node := range r.Nodes {
		node.SetInstallTime(0)
	}
	r.FinishInstalls()
	apply.Wait().Succeeded()
	want := map[string]int{}
	for _, node := range r.Nodes {
		want[node.Name] = 2
	}
	r.ExpectInstalls(want)
	if most := r.mostAtOnce(start); most != 2 {
		t.Errorf("%d machines installed at once", most)
	}
}

func TestAccMaxReinstallsCountsAtPlanAndAtApply(t *testing.T) {
	r := startRackWithSerials(t, testlab.Options{Machines: 3, InstallTime: testlab.HoldInstalls})
	r.Provider = "max_reinstalls = 1"
	r.setTokens("1")
	r.install()

	r.setTokens("2", consent)
	r.ExpectNoWrites(func() {
		r.Diagnostics("apply").ExpectErrorCount(2).ExpectError("would exceed max_reinstalls", "may erase to 1")
	})

	// Triggers that the plan cannot know are counted when the apply does.
	r.Extra = releaseKnownAtApply("2", 1)
	r.setTokens("", consent, triggersKnownAtApply)
	r.Diagnostics("apply").ExpectErrorCount(2).ExpectError("would exceed max_reinstalls")
	if installing := r.installingNow(); len(installing) != 1 {
		t.Errorf("reinstalled %v", installing)
	}
}
