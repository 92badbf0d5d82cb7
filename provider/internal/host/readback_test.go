package host

import (
	"errors"
	"testing"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/host/field/fieldtest"
	"terraform-provider-foreman/provider/internal/host/hostattr"
	"terraform-provider-foreman/provider/internal/shared"
)

func TestReadBackLeavesNothingUnknown(t *testing.T) {
	c := planCreate(t, base+`, "interfaces": {"eth0": {}, "missing": {}}`)
	if mismatches := c.fillComputed(vmHost()); len(mismatches) != 1 || mismatches[0].Actual != "no such interface" {
		t.Errorf("mismatches: %v", mismatches)
	}
	if object := c.Plan.Object(hostattr.Table.Types()); !shared.AllKnown(t.Context(), object) {
		t.Errorf("the state is %s", object)
	}
}

func TestAnIgnoredChangeIsAnErrorAndStaysOutOfTheState(t *testing.T) {
	for change, want := range map[string]string{
		`"comment": "new"`:                                  `Error comment: production.log`,
		`"config_group_ids": [1]`:                           `Error config_group_ids: foreman_puppet plugin`,
		`"interfaces": {"eth0": {}}`:                        `Error interfaces["eth1"]: was to be removed`,
		`"interfaces": {"eth0": {"mtu": 9000}, "eth1": {}}`: `Error interfaces["eth0"].mtu: from its subnet`,
		`"parameters": {"a": "b"}`:                          `Error parameters["a"]: no such parameter`,
	} {
		c := planUpdate(t, metalHost(), base, base+", "+change)
		state := c.stateAfterUpdate(metalHost(), metalHost(), nil)
		fieldtest.WantDiagnostics(t, *c.Diags, want)
		for _, f := range hostattr.Table {
			if state.Changed(c.State, f) {
				t.Errorf("{%s}: %s became %s", change, f.Name, state[f])
			}
		}
	}
}

func TestAFailedUpdateOwnsWhatItAdded(t *testing.T) {
	c := planUpdate(t, metalHost(), base, base+`, "comment": "new", "interfaces": {"eth0": {}, "eth1": {}, "eth2": {}}, "parameters": {"a": "1", "b": "2"}`)
	after := metalHost()
	after.Interfaces = append(after.Interfaces, foreman.Interface{ID: 12, Identifier: "eth2"})
	after.Parameters = []foreman.Parameter{{ID: 1, Name: "a", Type: "string", Value: []byte(`"1"`)}}
	state := c.stateAfterUpdate(metalHost(), after, errors.New("it broke"))

	fieldtest.WantDiagnostics(t, *c.Diags, "Error: It broke")
	if hostattr.InterfacesOf(state)["eth2"] == nil || len(state.StringMap(hostattr.Parameters)) != 1 || state.Has(hostattr.Comment) {
		t.Errorf("the state is %s", state.Object(hostattr.Table.Types()))
	}
	if p := c.Private; !p.OwnsInterface("eth2") || !p.OwnsParameter("a") || p.OwnsParameter("b") || p.WasConfigured(hostattr.Comment) {
		t.Errorf("configured: %q", p.Configured)
	}
}
