package acceptance

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/testlab"
)

// fleet is a lab in which each machine has a host record and may have a token,
// a wait, a power state and a reboot of its own, so that one apply tries many cases.
type fleet struct {
	*acctest.Lab
	*acctest.Workspace
	t *testing.T
	// provider holds further arguments of the provider block.
	provider string
	// blocks holds each resource's arguments, by its type and then its machine.
	blocks map[string]map[string]string
}

func newFleet(t *testing.T, options testlab.Options) *fleet {
	t.Helper()
	t.Parallel()
	l := acctest.StartLab(t, options)
	f := &fleet{Lab: l, Workspace: l.Workspace(""), t: t, blocks: map[string]map[string]string{}}
	for _, node := range l.Nodes {
		f.declare("foreman_host", node.Name, fmt.Sprintf(`
			name         = %q
			hostgroup_id = data.foreman_hostgroup.lab.id
			interfaces   = { eno1 = { mac = %q, primary = true, provision = true } }`, node.Name, node.MAC))
	}
	return f
}

func (f *fleet) declare(kind, node, arguments string) {
	if f.blocks[kind] == nil {
		f.blocks[kind] = map[string]string{}
	}
	f.blocks[kind][node] = arguments
	f.render()
}

func (f *fleet) undeclare(kind string, nodes ...string) {
	for _, node := range nodes {
		delete(f.blocks[kind], node)
	}
	f.render()
}

func (f *fleet) render() {
	text := fmt.Sprintf(`
		provider "foreman" {
			url      = var.foreman_url
			username = var.foreman_username
			password = var.foreman_password
			bmc      = { username = var.bmc_username, password = var.bmc_password }
			%s
		}
		data "foreman_hostgroup" "lab" { title = var.hostgroup }
	`, f.provider)
	for kind, blocks := range f.blocks {
		for node, arguments := range blocks {
			text += fmt.Sprintf("resource %q %q {\n%s\n}\n", kind, node, arguments)
		}
	}
	f.Write(text)
}

// machineArguments name a node's host and BMC, unless the further lines do.
func (f *fleet) machineArguments(node string, lines []string) string {
	for name, value := range map[string]string{"host_id": "foreman_host." + node + ".id", "bmc": f.confirmedBMC(node, "")} {
		if !slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, name+" ") }) {
			lines = append(lines, name+" = "+value)
		}
	}
	return strings.Join(lines, "\n")
}

// bmc is the value of a bmc argument with a node's address.
func (f *fleet) bmc(node, more string) string {
	return fmt.Sprintf("{ address = %q, %s }", f.Node(node).BMC.Address(), more)
}

// confirmedBMC is bmc with the node's serial number.
func (f *fleet) confirmedBMC(node, more string) string {
	return f.bmc(node, fmt.Sprintf("serial = %q, %s", f.Node(node).Serial, more))
}

func (f *fleet) token(node, release string, lines ...string) {
	f.declare("foreman_build_token", node, f.machineArguments(node, append(lines, fmt.Sprintf("triggers = { release = %q }", release))))
}

// tokens gives every machine the same token.
func (f *fleet) tokens(release string, lines ...string) {
	for _, node := range f.Nodes {
		f.token(node.Name, release, slices.Clone(lines)...)
	}
}

func (f *fleet) ready(node string, lines ...string) {
	f.declare("foreman_host_ready", node,
		fmt.Sprintf("host_id = foreman_build_token.%s.host_id\nbuild_id = foreman_build_token.%[1]s.id\n%s", node, strings.Join(lines, "\n")))
}

func (f *fleet) power(node, state string, lines ...string) {
	f.declare("foreman_power_state", node, f.machineArguments(node, append(lines, fmt.Sprintf("state = %q", state))))
}

func (f *fleet) reboot(node, release string, lines ...string) {
	f.declare("foreman_reboot", node, f.machineArguments(node, append(lines, fmt.Sprintf("triggers = { release = %q }", release))))
}

func (f *fleet) tokenOf(node string) acctest.JSON { return f.Resource("foreman_build_token." + node) }

// installed applies, and lets every install finish.
func (f *fleet) installed() {
	f.t.Helper()
	f.Apply()
	f.FinishInstalls()
}

func (f *fleet) markerPath(node string) string {
	return f.Admin.HostPath(node) + "/parameters/" + hosts.BuildMarker
}

func (f *fleet) marker(node string) acctest.JSON {
	f.t.Helper()
	return acctest.ParseJSON(f.t, "marker", []byte(f.Admin.Get(f.markerPath(node)).Get("value").String()))
}

func (f *fleet) editMarker(node string, changes map[string]any) {
	f.t.Helper()
	var marker map[string]any
	f.marker(node).Decode(&marker)
	for key, value := range changes {
		marker[key] = value
	}
	encoded, _ := json.Marshal(marker)
	f.Admin.Put(f.markerPath(node), map[string]any{"parameter": map[string]string{"value": string(encoded)}})
}

func (f *fleet) expectArmed(armed bool, nodes ...string) {
	f.t.Helper()
	for _, node := range nodes {
		if f.Admin.Host(node).Get("build").Bool() != armed {
			f.t.Errorf("%s: want armed = %t", node, armed)
		}
	}
}

func (f *fleet) expectEvents(node string, want ...machine.Kind) {
	f.t.Helper()
	if got := f.Log.Of(node); !slices.Equal(got, want) {
		f.t.Errorf("%s did %v, want %v", node, got, want)
	}
}
