package bench

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/testlab"
)

// measureScale installs a site from many workspaces, then joins their states to plan it as one.
func measureScale(b *testing.B, results *table) {
	sizes := []int{100}
	if acctest.Soaking() {
		sizes = append(sizes, 1000)
	}
	for _, hosts := range sizes {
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

	m, runs := newMeter(b, l), 3
	if hosts > 100 {
		runs = 1
	}
	w := configuration(l, "module")
	w.RestoreState(joinStates(b, parts, inPlace))
	actual, idle := comparePlans(m, w, runs)
	ratio := actual.wall.Seconds() / idle.wall.Seconds()
	results.add(fmt.Sprintf("Plan on an instant lab, %d hosts", hosts), "at most 1.15 times", ratio <= 1.15,
		fmt.Sprintf("%.2f times (%.1f s)", ratio, actual.wall.Seconds()), fmt.Sprintf("the idle provider: %.1f s", idle.wall.Seconds()))
	results.note("CPU time", actual.describeCPU(), idle.describeCPU())
	if hosts >= 1000 {
		results.add(fmt.Sprintf("Provider's peak memory, plan of %d hosts", hosts), "150 MiB", actual.providerMiB <= 150,
			fmt.Sprintf("%.0f MiB", actual.providerMiB), fmt.Sprintf("the idle provider: %.0f MiB", idle.providerMiB))
	}

	for _, other := range []struct {
		name, description string
		place             placement
	}{{"per-host", "as one module for each host", inOwnModule}, {"flat", "as four resources with for_each", atTopLevel}} {
		b.Run(other.name, func(b *testing.B) {
			w := configuration(l.For(b), other.name)
			w.RestoreState(joinStates(b, parts, other.place))
			plan := m.plan(w)
			results.note(other.description, fmt.Sprintf("%.1f s", plan.wall.Seconds()), plan.describeCPU())
		})
	}
}

func (c cost) describeCPU() string {
	return fmt.Sprintf("CLI %.1f s, provider %.1f s", (c.cpu - c.providerCPU).Seconds(), c.providerCPU.Seconds())
}

type stateResource struct {
	Module    string          `json:"module,omitempty"`
	Mode      string          `json:"mode"`
	Type      string          `json:"type"`
	Name      string          `json:"name"`
	Provider  string          `json:"provider"`
	Instances []stateInstance `json:"instances"`
}

type stateInstance map[string]json.RawMessage

// placement gives an instance of the rack module its module in another configuration, and sets its key.
type placement func(module, machine string, instance stateInstance) string

func inPlace(module, _ string, _ stateInstance) string { return module }

func inOwnModule(_, machine string, instance stateInstance) string {
	delete(instance, "index_key")
	return fmt.Sprintf("module.machine[%q]", machine)
}

func atTopLevel(_, machine string, instance stateInstance) string {
	instance["index_key"] = fmt.Appendf(nil, "%q", machine)
	return ""
}

// joinStates returns one state with the managed resources of all the parts.
func joinStates(t testing.TB, parts []*acctest.Workspace, place placement) string {
	var state struct {
		Version   int              `json:"version"`
		CLI       string           `json:"terraform_version"`
		Serial    int              `json:"serial"`
		Lineage   string           `json:"lineage"`
		Resources []*stateResource `json:"resources"`
	}
	var joined []*stateResource
	byAddress := map[string]*stateResource{}
	for _, part := range parts {
		state.Resources = nil
		check(t, json.Unmarshal([]byte(part.RawState()), &state))
		for _, resource := range state.Resources {
			if resource.Mode != "managed" {
				continue
			}
			for _, instance := range resource.Instances {
				moved := *resource
				moved.Module = place(resource.Module, machineName.FindString(resource.Module+string(instance["index_key"])), instance)
				moved.Instances = nil
				if moved.Module != resource.Module {
					delete(instance, "dependencies")
				}
				address := strings.Join([]string{moved.Module, moved.Type, moved.Name}, ".")
				if byAddress[address] == nil {
					byAddress[address], joined = &moved, append(joined, &moved)
				}
				byAddress[address].Instances = append(byAddress[address].Instances, instance)
			}
		}
	}
	state.Resources = joined
	text, err := json.Marshal(state)
	check(t, err)
	return string(text)
}
