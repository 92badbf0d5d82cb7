package acceptance

import (
	"fmt"
	"path/filepath"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/testlab"
)

// editedRack is a modules/rack whose machines a test edits one by one. Its installs are held.
type editedRack struct {
	*acctest.Workspace
	lab      *acctest.Lab
	machines map[string]*editedMachine
}

type editedMachine struct {
	rackMachine
	Serial     string              `json:"serial"`
	Release    string              `json:"release,omitempty"`
	RecordOnly bool                `json:"record_only,omitempty"`
	Power      string              `json:"power,omitempty"`
	Healthy    map[string][]string `json:"healthy,omitempty"`
	Timeouts   map[string]string   `json:"timeouts,omitempty"`
}

func startEditedRack(t *testing.T, size int) *editedRack {
	t.Parallel()
	l := acctest.StartLab(t, testlab.Options{Machines: size, InstallTime: testlab.HoldInstalls})
	r := &editedRack{rackModuleOn(l), l, map[string]*editedMachine{}}
	for _, node := range l.Nodes {
		r.machines[node.Name] = &editedMachine{rackMachine: rackMachine{node.MAC, node.BMC.Address()}, Serial: node.Serial}
	}
	r.save()
	return r
}

func (r *editedRack) save() { r.Set("machines", r.machines) }

// checkHealthOf makes a machine healthy for as long as the returned file exists.
func (r *editedRack) checkHealthOf(t *testing.T, name string) (file string) {
	file = filepath.Join(t.TempDir(), "up")
	r.machines[name].Healthy = map[string][]string{"command": {"test", "-e", file}}
	return file
}

func ownWait(name string) string {
	return fmt.Sprintf(`module.ready[%q].foreman_host_ready.node`, name)
}
