package host

import (
	"maps"
	"testing"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/host/field/fieldtest"
)

func TestOnlyADeliberateChangeReplacesAHost(t *testing.T) {
	const vm, moved = base + `, "compute_resource_id": 3`, base + `, "compute_resource_id": 4`
	afterDrift := func(computeResource foreman.ID) *change {
		c, host := planUpdate(t, vmHost(), vm, vm), vmHost()
		host.ComputeResourceID = computeResource
		return planned(t, refreshedState(c.State, host, c.Private), c.Private, vm)
	}
	for title, test := range map[string]struct {
		change *change
		causes string
		want   []string
	}{
		"changed":       {planUpdate(t, vmHost(), vm, moved), "[compute_resource_id]", nil},
		"removed":       {planUpdate(t, vmHost(), vm, base), "[]", nil},
		"unknown":       {planUpdate(t, vmHost(), vm, base+`, "compute_resource_id": "?"`), "[]", []string{"Error compute_resource_id: not known until"}},
		"imported":      {planImport(t, vmHost(), moved), "[]", []string{"Error compute_resource_id: was imported with"}},
		"allowed":       {planImport(t, vmHost(), moved+`, "replace_vm_on_change": true`), "[compute_resource_id]", nil},
		"install time":  {planImport(t, vmHost(), base+`, "image_id": 9`), "[]", []string{"Warning image_id: only stored in the state"}},
		"drifted":       {afterDrift(4), "[]", []string{"Error compute_resource_id: changed outside Terraform"}},
		"disassociated": {afterDrift(0), "[]", []string{"Error compute_resource_id: disassociated"}},
	} {
		t.Run(title, func(t *testing.T) {
			if causes := test.change.planReplacement(t.Context(), nil); causes.String() != test.causes {
				t.Errorf("replaced for %s, want %s", causes, test.causes)
			}
			fieldtest.WantDiagnostics(t, *test.change.Diags, test.want...)
		})
	}
}

func TestVMSettingsAreCheckedAgainstTheHypervisor(t *testing.T) {
	for _, test := range []struct {
		host      *foreman.Host
		key, want string
	}{
		{vmHost(), "cpus", "Warning compute_attributes: may need a restart"},
		{vmHost(), "firmware", "Error compute_attributes: accept the new firmware and ignore it"},
		{metalHost(), "cpus", "Error compute_attributes: has no VM"},
	} {
		r := &replacement{change: planUpdate(t, test.host, base, base)}
		r.checkVMSettings(test.host, []string{test.key})
		fieldtest.WantDiagnostics(t, *r.Diags, test.want)
	}
}

func TestNICChanges(t *testing.T) {
	const connected = `"eth0": {}, "eth1": {"compute_attributes": {"network": "a"}}`
	for interfaces, want := range map[string]map[string]string{
		connected:                                 {},
		connected + `, "eth2": {}`:                {"eth2": "add this NIC"},
		connected + `, "eth2": {"type": "?"}`:     {},
		connected + `, "bond0": {"type": "bond"}`: {},
		`"eth0": {}`:                              {"eth1": "remove this NIC"},
		`"eth0": {}, "renamed": {"compute_attributes": {"network": "a"}}`: {},
		`"eth0": {}, "eth1": {"compute_attributes": {"network": "b"}}`:    {"eth1": "reconnect this NIC"},
		`"eth0": {}, "eth1": {"mac": "02:00:00:00:00:09"}`:                {"eth1": "change this NIC's MAC"},
	} {
		c := planUpdate(t, vmHost(), base+`, "interfaces": {`+connected+`}`, base+`, "interfaces": {`+interfaces+`}`)
		if got := c.nicChanges(t.Context(), vmHost()); !maps.Equal(got, want) {
			t.Errorf("{%s}: got %v, want %v", interfaces, got, want)
		}
	}
}

func TestAnUnknownNICCannotBeLeftToAnApplyThatMayReplace(t *testing.T) {
	r := &replacement{change: planUpdate(t, vmHost(), base, base+`, "replace_vm_on_change": true, "interfaces": {"eth0": {}, "eth1": {"mac": "?"}}`)}
	r.checkVMHardware(t.Context(), vmHost())
	fieldtest.WantDiagnostics(t, *r.Diags, `Error interfaces["eth1"].mac: cannot tell whether`)
}
