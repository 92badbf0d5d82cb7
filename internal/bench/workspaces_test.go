package bench

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/standin"
	"terraform-provider-foreman/lab/testlab"
)

const (
	siteWorkspaces = 20
	runners        = 4
)

func TestAccWorkspacesShareOneForeman(t *testing.T) {
	t.Parallel()
	workspaces, hostsEach := runners+1, 2
	if acctest.Soaking() {
		workspaces, hostsEach = siteWorkspaces, 10
	}
	// A wide window lets the creates of different processes allocate the same address.
	l := acctest.StartLab(t, testlab.Options{
		Machines: workspaces * hostsEach,
		StandIn:  func(options *standin.Options) { options.RaceWindow = 300 * time.Millisecond },
	})
	parts := applyInParts(t, l, workspaces)

	// No part's state may have been outdated by what another did later.
	whole := configuration(l, "module")
	whole.RestoreState(joinStates(t, parts))
	whole.Apply().Expect(onlyTheWaitIsNew).ExpectNoWarnings()
	outcome := inspectSite(l)
	if !outcome.safe() {
		t.Errorf("%d hosts have no address of their own, and %d machines were not installed exactly once", outcome.duplicates, outcome.notOnce)
	}
	t.Logf("%d addresses were allocated again", outcome.reallocated)
}

// applyInParts deals the lab's machines out to workspaces, and applies several of those at a time.
func applyInParts(t testing.TB, l *acctest.Lab, workspaces int) (parts []*acctest.Workspace) {
	inventory := l.Variables().Machines
	for nodes := range slices.Chunk(l.Nodes, len(l.Nodes)/workspaces) {
		machines := map[string]testlab.MachineVariables{}
		for _, node := range nodes {
			machines[node.Name] = inventory[node.Name]
		}
		w := configuration(l, "module")
		w.Set("machines", machines)
		w.Set("shared_wait", true) // as the whole site has by default
		parts = append(parts, w)
	}
	var applies []*acctest.Command
	for _, w := range parts {
		acctest.Eventually(t, "a runner is free", func() bool {
			return len(slices.DeleteFunc(slices.Clone(applies), func(apply *acctest.Command) bool { return !apply.Running() })) < runners
		})
		applies = append(applies, w.Start("apply"))
	}
	for _, apply := range applies {
		apply.Wait().Succeeded()
	}
	return parts
}

// site is what Foreman and the machines show after all the applies.
type site struct{ duplicates, notOnce, reallocated int }

func (s site) safe() bool { return s.duplicates == 0 && s.notOnce == 0 }

func inspectSite(l *acctest.Lab) (found site) {
	addresses := map[string]bool{}
	for _, host := range l.Admin.Get("/api/hosts?per_page=all").Get("results").List() {
		if ip := host.Get("ip"); !ip.IsNull() {
			addresses[ip.String()] = true
		}
	}
	found.duplicates = len(l.Nodes) - len(addresses)
	installs := l.Installs()
	for _, node := range l.Nodes {
		if installs[node.Name] != 1 {
			found.notOnce++
		}
	}
	for _, write := range l.Tap.Writes() {
		if write.Method == http.MethodPut && strings.Contains(write.Body, `"ip":null`) {
			found.reallocated++
		}
	}
	return found
}
