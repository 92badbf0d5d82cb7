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
func (f *fleet) installingNow() (names []string) {
	for _, node := range f.Nodes {
		if node.Installing() {
			names = append(names, node.Name)
		}
	}
	return names
}

// mostAtOnce is the largest number of installs that overlapped, from an event on.
func (f *fleet) mostAtOnce(from int) (most int) {
	now := 0
	for _, event := range f.Log.Events()[from:] {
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
	f := newFleet(t, testlab.Options{Machines: hosts, InstallTime: testlab.HoldInstalls})
	f.tokens("1")
	f.installed()
	start := len(f.Log.Events())
	f.tokens("2", consent, `rollout = { group = "rack \"7\"", max_parallel = 2 }`)

	apply := f.Start("apply")
	apply.Until("two installs", func() bool { return f.Installing() == 2 })
	first := f.installingNow()
	f.Node(first[0]).FinishInstall()
	apply.Until("a third install", func() bool { return f.Installing() == 2 })
	f.Node(first[1]).FailNextInstall("no disk")
	f.Node(first[1]).FinishInstall()
	result := apply.Wait()
	third := f.installingNow()
	if len(third) != 1 {
		t.Fatalf("installing after the failure: %v", third)
	}
	var untouched string
	for _, node := range f.Nodes {
		if !slices.Contains(append(first, third...), node.Name) {
			untouched += fmt.Sprintf(", %s.lab.example.test", node.Name)
			f.expectArmed(false, node.Name)
		}
	}
	result.Failed("starts no more installs", "Finished: "+first[0], "Failed: "+first[1], "Still installing: "+third[0], "Left untouched so far: "+untouched[2:])

	// The install that the first run left under way keeps its turn.
	// With more hosts than Terraform has slots, and no wait starting before the
	// last token is done, this is also the arrangement that could deadlock.
	var tokens []string
	for _, node := range f.Nodes {
		tokens = append(tokens, "foreman_build_token."+node.Name)
	}
	for _, node := range f.Nodes {
		if node.Name != first[1] {
			f.ready(node.Name, "depends_on = ["+strings.Join(tokens, ", ")+"]")
		}
	}
	apply = f.Start("apply")
	apply.Until("the rollout to resume", func() bool { return f.Installing() >= 2 })
	for _, node := range f.Nodes {
		node.SetInstallTime(0)
	}
	f.FinishInstalls()
	apply.Wait().Succeeded()
	want := map[string]int{}
	for _, node := range f.Nodes {
		want[node.Name] = 2
	}
	f.ExpectInstalls(want)
	if most := f.mostAtOnce(start); most != 2 {
		t.Errorf("%d machines installed at once", most)
	}
}

func TestAccMaxReinstallsCountsAtPlanAndAtApply(t *testing.T) {
	f := newFleet(t, testlab.Options{Machines: 3, InstallTime: testlab.HoldInstalls})
	f.provider = "max_reinstalls = 1"
	f.tokens("1")
	f.installed()

	f.tokens("2", consent)
	f.ExpectNoWrites(func() {
		f.Diagnostics("apply").ExpectErrorCount(2).ExpectError("would exceed max_reinstalls", "erase 1 machines")
	})

	// Triggers that the plan cannot know are counted when the apply does.
	f.declare("terraform_data", "release", `input = "2"`)
	for _, node := range f.Nodes {
		f.declare("foreman_build_token", node.Name, f.machineArguments(node.Name, []string{consent, "triggers = { release = terraform_data.release.output }"}))
	}
	f.Diagnostics("apply").ExpectErrorCount(2).ExpectError("would exceed max_reinstalls")
	if installing := f.installingNow(); len(installing) != 1 {
		t.Errorf("reinstalled %v", installing)
	}
}
