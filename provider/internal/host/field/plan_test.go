package field_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/host/field"
	"terraform-provider-foreman/provider/internal/host/field/fieldtest"
	"terraform-provider-foreman/provider/internal/shared"
)

type record struct {
	Optional, Reset, Keep, ReadOnly int64
	Flag                            bool
	Word, Name, Domain              string
}

var (
	table field.Table[record]

	optional = table.Add(field.Number("optional", shared.Optional, func(r *record) *int64 { return &r.Optional }, ""))
	reset    = table.Add(field.Number("reset", shared.ComputedResetOnRemove, func(r *record) *int64 { return &r.Reset }, ""))
	keep     = table.Add(field.Number("keep", shared.ComputedKeepOnRemove, func(r *record) *int64 { return &r.Keep }, ""))
	readOnly = table.Add(field.Number("read_only", shared.ReadOnly, func(r *record) *int64 { return &r.ReadOnly }, ""))
	flag     = table.Add(field.Bool("flag", shared.ComputedResetOnRemove, func(r *record) *bool { return &r.Flag }, "")).Default(types.BoolValue(true))
	word     = table.Add(field.String("word", shared.Optional, func(r *record) *string { return &r.Word }, shared.ParseOneOf("One", "Two"), ""))
	name     = table.Add(field.String("name", shared.Optional, func(r *record) *string { return &r.Name }, foreman.ParseHostName, "")).
			InDomain(func(r *record) string { return r.Domain })
	password = table.Add(field.Password[record]("password", shared.ParseTrimmed, ""))
	_        = table.Add(password.Version)
)

const priorState = `"optional": 1, "reset": 2, "keep": 3, "read_only": 4, "flag": false, "word": "One"`

func configured(all bool) field.WasConfigured[record] {
	return func(*field.Field[record]) bool { return all }
}

func wantValues(t *testing.T, got field.Values[record], members string) {
	t.Helper()
	want := fieldtest.Parse(t, table, members)
	for _, f := range table {
		if got.Changed(want, f) {
			t.Errorf("%s is %v, want %v", f.Name, got[f], want[f])
		}
	}
}

func TestPlanFollowsEachMode(t *testing.T) {
	for title, c := range map[string]struct {
		config, state, want string
		wasConfigured       bool
	}{
		"create":           {want: `"reset": "?", "keep": "?", "read_only": "?", "flag": true`},
		"never configured": {state: priorState, want: `"reset": 2, "keep": 3, "read_only": 4, "flag": false`},
		"removed":          {state: priorState, wasConfigured: true, want: `"reset": "?", "keep": 3, "read_only": 4, "flag": true`},
		"another spelling": {config: `"word": "ONE"`, state: `"word": "One"`, want: `"word": "One"`},
		"another value":    {config: `"word": "two", "keep": "?"`, state: `"word": "One", "keep": 3`, want: `"word": "two", "keep": "?"`},
		"a name as typed":  {config: `"name": "A"`, state: `"name": "a"`, want: `"name": "A"`},
	} {
		t.Run(title, func(t *testing.T) {
			var state field.Values[record]
			if c.state != "" {
				state = fieldtest.Parse(t, table, c.state)
			}
			wantValues(t, table.Plan(fieldtest.Parse(t, table, c.config), state, configured(c.wasConfigured)), c.want)
		})
	}
}

func TestOverlayWritesOnlyWhatThePlanChanges(t *testing.T) {
	// Keep has drifted to 9 since the state was read.
	stored := record{Optional: 1, Reset: 2, Keep: 9, ReadOnly: 4, Word: "One"}
	for title, c := range map[string]struct {
		config        string
		wasConfigured bool
		want          record
	}{
		"unchanged":        {`"optional": 1, "keep": 3, "word": "one"`, false, stored},
		"never configured": {``, false, record{Reset: 2, Keep: 9, ReadOnly: 4}},
		"removed":          {``, true, record{Keep: 9, ReadOnly: 4, Flag: true}},
		"changed":          {`"optional": 5, "keep": 6, "word": "two"`, false, record{Optional: 5, Reset: 2, Keep: 6, ReadOnly: 4, Word: "Two"}},
	} {
		config, state, got := fieldtest.Parse(t, table, c.config), fieldtest.Parse(t, table, priorState), stored
		table.Overlay(&got, table.Plan(config, state, configured(c.wasConfigured)), config, state, configured(c.wasConfigured))
		if got != c.want {
			t.Errorf("%s: got %+v, want %+v", title, got, c.want)
		}
	}
}

func TestRefreshKeepsASpellingAndShowsDrift(t *testing.T) {
	state := fieldtest.Parse(t, table, `"word": "ONE", "name": "Node", "optional": 1, "keep": 3`)
	table.Refresh(state, &record{Word: "One", Name: "node.example.net", Domain: "Example.net", Keep: 7, ReadOnly: 4})
	wantValues(t, state, `"word": "ONE", "name": "Node", "keep": 7, "read_only": 4, "flag": false`)
}

func TestFillComputedReturnsWhatForemanIgnored(t *testing.T) {
	config := fieldtest.Parse(t, table, `"optional": 5, "word": "two", "name": "node"`)
	plan := table.Plan(config, nil, configured(false))
	got := table.FillComputed(plan, config, nil, &record{Optional: 1, Reset: 2, Keep: 3, ReadOnly: 4, Word: "Two", Name: "node"})
	if !slices.Equal(got, field.Table[record]{optional, flag}) {
		t.Errorf("mismatched: %v", got.Names())
	}
	if plan.ID(reset) != 2 || plan.ID(keep) != 3 || plan.ID(readOnly) != 4 || plan.Text(word) != "two" || plan.Text(name) != "node" {
		t.Errorf("the plan is %v", plan.Object(table.Types()))
	}
}

func TestPasswordIsSentOnlyWithANewVersionAndNeverStored(t *testing.T) {
	state := fieldtest.Parse(t, table, `"password_wo_version": 1`)
	for members, want := range map[string]*string{
		`"password_wo": "s", "password_wo_version": 1`: nil,
		`"password_wo": "s", "password_wo_version": 2`: new("s"),
		``: new(""),
	} {
		config := fieldtest.Parse(t, table, members)
		if got := config.PasswordToSend(state, password); !reflect.DeepEqual(got, want) {
			t.Errorf("{%s} sends %v", members, got)
		}
		if fieldtest.Stored(t, table, config).Has(password) {
			t.Errorf("{%s} stores the password", members)
		}
	}
}
