package common

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/host/field/fieldtest"
	"terraform-provider-foreman/provider/internal/host/hostattr"
)

func parse(t *testing.T, members string) hostattr.Values {
	t.Helper()
	return fieldtest.Parse(t, hostattr.Table, members)
}

func storedHost() *foreman.Host {
	return &foreman.Host{Parameters: []foreman.Parameter{
		{ID: 1, Name: "role", Type: "string", Value: []byte(`"web"`)},
		{ID: 2, Name: "port", Type: "integer", Value: []byte(`80`)},
		{ID: 3, Name: "key", Type: "string", Value: []byte(`"*****"`), Hidden: true},
	}}
}

// changeFrom starts from a state that an apply of its own values produced.
func changeFrom(t *testing.T, state, config string) *Change {
	t.Helper()
	c := &Change{State: parse(t, state), Config: parse(t, config), Private: &PrivateState{}}
	c.Private.RecordConfig(c.State, storedHost())
	return c
}

func TestOnlyChangedParametersAreWritten(t *testing.T) {
	const secret = `"secret_parameter_names": ["key"], "secret_parameters_wo_version": 1`
	for title, c := range map[string]struct{ state, config, want string }{
		"already in Foreman": {``, `"parameters": {"role": "web"}`, ``},
		"new":                {``, `"parameters": {"zone": "a"}`, `0 {zone a  false}`},
		"changed":            {`"parameters": {"role": "web"}`, `"parameters": {"role": "db"}`, `1 {role db  false}`},
		"type removed": {
			`"parameters": {"port": "80"}, "parameter_types": {"port": "integer"}`, `"parameters": {"port": "80"}`, `2 {port 80 string false}`,
		},
		"same secret version":    {secret, `"secret_parameters_wo": {"key": "s"}, "secret_parameters_wo_version": 1`, ``},
		"new secret version":     {secret, `"secret_parameters_wo": {"key": "s"}, "secret_parameters_wo_version": 2`, `3 {key s  true}`},
		"secret becomes plain":   {secret, `"parameters": {"key": ""}`, `3 {key   false}`},
		"hidden by someone else": {``, `"parameters": {"key": "v"}`, `3 {key v  true}`},
	} {
		var got []string
		for _, w := range changeFrom(t, c.state, c.config).parametersToWrite(storedHost()) {
			got = append(got, fmt.Sprintf("%d {%s %s %s %t}", w.id, w.Name, w.Value, w.Type, w.Hidden))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: writes %q, want %q", title, got, c.want)
		}
	}
}

func TestOnlyAParameterThatAnApplyConfiguredIsDeleted(t *testing.T) {
	c := changeFrom(t, `"parameters": {"role": "web"}`, ``)
	c.State = parse(t, `"parameters": {"role": "web", "port": "80"}`)
	if got := c.parametersToDelete(storedHost()); len(got) != 1 || got[0].Name != "role" {
		t.Errorf("deletes %v", got)
	}
}

func TestParameterMismatches(t *testing.T) {
	for _, c := range []struct{ state, config, want string }{
		{``, `"parameters": {"zone": "a"}`, `Error parameters["zone"]: no such parameter`},
		{``, `"parameters": {"role": "db"}`, `Error parameters["role"]: another value`},
		{``, `"parameters": {"port": "80"}, "parameter_types": {"port": "real"}`, `Error parameters["port"]: the type integer`},
		{``, `"secret_parameters_wo": {"role": "web"}`, `Error secret_parameters_wo["role"]: not hidden`},
		{`"parameters": {"role": "web"}`, ``, `Error parameters["role"]: was to be removed`},
	} {
		var diags diag.Diagnostics
		ReportMismatches(&diags, "Cannot update", changeFrom(t, c.state, c.config).ParameterMismatches(storedHost()))
		fieldtest.WantDiagnostics(t, diags, c.want)
	}
}

func TestImportSkipsHiddenParameters(t *testing.T) {
	got := hostattr.Values{}
	ImportParameters(got, storedHost())
	if !maps.Equal(got.StringMap(hostattr.Parameters), map[string]string{"role": "web", "port": "80"}) ||
		!maps.Equal(got.StringMap(hostattr.ParameterTypes), map[string]string{"port": "integer"}) {
		t.Errorf("imported %v and %v", got[hostattr.Parameters], got[hostattr.ParameterTypes])
	}
}

func TestRefreshShowsDriftAndAddsNothing(t *testing.T) {
	state := parse(t, `"parameters": {"role": "db", "gone": "x"}, "secret_parameter_names": ["key", "lost"]`)
	RefreshParameters(state, storedHost(), &PrivateState{})
	if !maps.Equal(state.StringMap(hostattr.Parameters), map[string]string{"role": "web"}) || !slices.Equal(secretNamesOf(state), []string{"key"}) {
		t.Errorf("refreshed to %v and %v", state[hostattr.Parameters], secretNamesOf(state))
	}
}

func TestAValueThatForemanNormalisedIsNotDrift(t *testing.T) {
	c := changeFrom(t, `"parameters": {"role": "normalised by Foreman"}`, ``)
	RefreshParameters(c.State, storedHost(), c.Private)
	if got := c.State.StringMap(hostattr.Parameters)["role"]; got != "normalised by Foreman" {
		t.Errorf("role is %q", got)
	}
}

func TestValidation(t *testing.T) {
	for members, want := range map[string][]string{
		`"parameters": {"a": "1"}, "guest_properties": {"a": "2"}`:      {`Error guest_properties["a"]: in parameters too`},
		`"parameters": {"a": "x"}, "parameter_types": {"a": "Integer"}`: {`Error parameters["a"]: not a valid integer`},
		`"parameter_types": {"a": "integer"}`:                           {`Error parameter_types["a"]: No parameter named a`},
		`"parameters": "?", "parameter_types": {"a": "integer"}`:        nil,
		`"secret_parameters_wo": {"a": "s"}`:                            {`Error secret_parameters_wo: requires secret_parameters_wo_version`},
		`"root_password_wo_version": 1`:                                 {`Error root_password_wo_version: requires root_password_wo.`},
		`"root_password_wo_version": 1, "root_password_wo": "?"`:        nil,
	} {
		var diags diag.Diagnostics
		ValidateWriteOnly(hostattr.Table, parse(t, members), path.Empty(), &diags)
		ValidateParameters(parse(t, members), &diags)
		fieldtest.WantDiagnostics(t, diags, want...)
	}
}

// Existing states hold this JSON.
func TestPrivateStateKeepsItsStoredForm(t *testing.T) {
	private := PrivateState{Stamp: "s", CreatedVM: "u", ClonePending: true, Migrated: true}
	private.RecordConfig(parse(t, `"interfaces": {"eth0": {"mtu": 1}}, "parameters": {"role": "db"}`), storedHost())
	private.RecordVMDigests(map[string]any{"cpus": 2}, map[string]any{"cpus": 2})
	private.ChangedOutside = []string{"uuid"}
	want := `{"stamp":"s","vm":"u","awaits_vm":true,"relinked":["uuid"],` +
		`"declared":["interface eth0","interface eth0 mtu","interfaces","parameter role","parameters"],` +
		`"parameter_forms":{"role":"bde1489624c3f4f8"},"vm_forms":{"cpus":"d4735e3a265e16ee"},"moved":true}`
	if got, err := json.Marshal(private); err != nil || string(got) != want {
		t.Errorf("got %s (%v)", got, err)
	}
}
