package bench

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/testlab"
)

// measureScale installs a site from many workspaces, then joins their states to plan it as one.
func measureScale(b *testing.B, results *table) {
	for _, hosts := range []int{100, 1000} {
		b.Run(fmt.Sprint(hosts), func(b *testing.B) { measureSite(b, results, hosts) })
	}
}

func measureSite(b *testing.B, results *table, hosts int) {
	l := acctest.StartLab(b, testlab.Options{Machines: hosts})
	start := time.Now()
	parts := applyInParts(b, l, siteWorkspaces)
	took, outcome := time.Since(start), inspectSite(l)
	results.add(fmt.Sprintf("%d workspaces, %d at a time, %d hosts", siteWorkspaces, runners, hosts), "no duplicate, no second install", outcome.safe(),
		fmt.Sprintf("%d duplicates, %d not installed exactly once", outcome.duplicates, outcome.notOnce),
		fmt.Sprintf("%d addresses were allocated again; %.0f s in all", outcome.reallocated, took.Seconds()))

	m, runs := newMeter(b, l), 5
	if hosts > 100 {
		runs = 1
	}
	w := configuration(l, "module")
	w.RestoreState(joinStates(b, parts))
	w.Apply().Expect(onlyTheWaitIsNew)
	actual, idle := comparePlans(m, w, runs)
	ratio := actual.wall.Seconds() / idle.wall.Seconds()
	results.add(fmt.Sprintf("Plan on an instant lab, %d hosts", hosts), "at most 1.15 times", ratio <= 1.15,
		fmt.Sprintf("%.2f times (%.1f s)", ratio, actual.wall.Seconds()), fmt.Sprintf("the idle provider: %.1f s", idle.wall.Seconds()))
	results.note("CPU time", actual.describeCPU(), idle.describeCPU())
	if hosts >= 1000 {
		results.add(fmt.Sprintf("Provider's peak memory, plan of %d hosts", hosts), "150 MiB", actual.providerMiB <= 150,
			fmt.Sprintf("%.0f MiB", actual.providerMiB), fmt.Sprintf("the idle provider: %.0f MiB", idle.providerMiB))
	}
}

func (c cost) describeCPU() string {
	return fmt.Sprintf("CLI %.1f s, provider %.1f s", (c.cpu - c.providerCPU).Seconds(), c.providerCPU.Seconds())
}

// onlyTheWaitIsNew is what the first apply of a joined state does.
const onlyTheWaitIsNew = "1 added, 0 changed, 0 destroyed"

type stateResource struct {
	Module    string          `json:"module,omitempty"`
	Mode      string          `json:"mode"`
	Type      string          `json:"type"`
	Name      string          `json:"name"`
	Provider  string          `json:"provider"`
	Instances json.RawMessage `json:"instances"`
}

// joinStates returns one state with each machine's resources from all the parts.
func joinStates(t testing.TB, parts []*acctest.Workspace) string {
	var state struct {
		Version   int              `json:"version"`
		CLI       string           `json:"terraform_version"`
		Serial    int              `json:"serial"`
		Lineage   string           `json:"lineage"`
		Resources []*stateResource `json:"resources"`
	}
	var joined []*stateResource
	for _, part := range parts {
		state.Resources = nil
		check(t, json.Unmarshal([]byte(part.RawState()), &state))
		for _, resource := range state.Resources {
			if resource.Mode == "managed" && resource.Type != "foreman_hosts_ready" {
				joined = append(joined, resource)
			}
		}
	}
	state.Resources = joined
	text, err := json.Marshal(state)
	check(t, err)
	return string(text)
}
