package registration

import (
	"maps"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/provider/internal/host/common"
	"terraform-provider-foreman/provider/internal/host/field/fieldtest"
	"terraform-provider-foreman/provider/internal/host/hostattr"
)

const (
	applied     = `"name": "a.example.net", "machine_id": "1", "comment": "mine"`
	allComputed = "hostgroup_id id ip ip6 mac registered_at"
)

// planUpdate plans a configuration for a host whose last apply had the configuration in applied.
func planUpdate(t *testing.T, config string) *change {
	t.Helper()
	c := &change{Change: common.Change{Private: &common.PrivateState{}, Diags: &diag.Diagnostics{}}, workspace: "here."}
	c.State = fieldtest.Parse(t, hostFields, applied+`, "id": 7, "fqdn": "a.example.net", "hostgroup_id": 3`)
	c.Private.RecordConfig(fieldtest.Parse(t, hostFields, applied), &foreman.Host{})
	c.Config = fieldtest.Parse(t, hostFields, config)
	c.planValues()
	return c
}

func TestPlanWaitsOnlyForAnotherMachine(t *testing.T) {
	for config, want := range map[string]struct {
		unknown  string
		warnings []string
	}{
		applied:                                      {},
		applied + `, "name": "A.Example.NET"`:        {},
		applied + `, "hostgroup_id": 4`:              {},
		`"name": "a.example.net", "machine_id": "1"`: {unknown: "comment"},
		applied + `, "machine_id": "2"`:              {unknown: allComputed},
		applied + `, "name": "?"`:                    {unknown: "disruption fqdn hostgroup_id id ip ip6 mac name registered_at"},
		applied + `, "name": "b.example.net"`:        {"disruption " + allComputed, []string{"Warning: a.example.net will be deleted"}},
	} {
		t.Run(config, func(t *testing.T) {
			c := planUpdate(t, config)
			if got := fieldtest.Unknowns(c.Plan); got != want.unknown {
				t.Errorf("unknown: %q, want %q", got, want.unknown)
			}
			fieldtest.WantDiagnostics(t, *c.Diags, want.warnings...)
		})
	}
}

func TestOnlyANewNameTakesARecordOver(t *testing.T) {
	const allowed = applied + `, "allow_takeover": true`
	if got := planUpdate(t, allowed).plannedRegistrant(); got.TakesOver || got.Succeeds != "" {
		t.Errorf("the same name asks for %+v", got)
	}
	if got := planUpdate(t, allowed+`, "name": "b"`).plannedRegistrant(); !got.TakesOver || got.Succeeds != "here." {
		t.Errorf("a new name asks for %+v", got)
	}
}

func TestImportLeavesOutTheRegistrationsOwnParameters(t *testing.T) {
	host := &foreman.Host{ID: 7, Name: "a.example.net"}
	for _, name := range []string{"role", "host_registration_insights", hosts.RegistrationStamp} {
		host.Parameters = append(host.Parameters, foreman.Parameter{Name: name, Type: "string", Value: []byte(`"x"`)})
	}
	state := importedState(host)
	if got := state.StringMap(hostattr.Parameters); !maps.Equal(got, map[string]string{"role": "x"}) || state.ID(idField) != 7 {
		t.Errorf("imported %s", state.Object(hostFields.Types()))
	}
}

func TestReadBackComparesOnlyWhatIsWritten(t *testing.T) {
	got := fieldMismatches(&foreman.Host{HostgroupID: 4, Comment: "c", IP: "192.0.2.1"}, &foreman.Host{HostgroupID: 3})
	if len(got) != 2 || !got[0].Path.Equal(hostgroupField.Path()) || !got[1].Path.Equal(commentField.Path()) {
		t.Errorf("mismatches: %v", got)
	}
}

func TestErrorsAreReportedOnTheirAttributes(t *testing.T) {
	for want, err := range map[string]error{
		"Error name: allow_takeover":     hosts.ErrRegistrationHeld,
		"Error name: in a foreman_host":  hosts.ErrNotSelfRegistered,
		"Error hostgroup_id: is invalid": &foreman.Error{Cause: foreman.ErrInvalid, Fields: map[string][]string{"hostgroup": {"is invalid"}}},
	} {
		c := planUpdate(t, applied)
		c.reportError("update", err)
		fieldtest.WantDiagnostics(t, *c.Diags, want)
	}
}
