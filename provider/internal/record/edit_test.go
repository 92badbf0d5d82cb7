package record

import (
	"strings"
	"testing"

	"terraform-provider-foreman/foreman"
)

func TestEditSendsOnlyWhatTheRecordLacks(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		prior, planned, secret, stored string
		adopted                        []string
		wantBody, wantDifferences      string
		wantNested                     int
		wantUnverifiable               bool
	}{
		"no change": {prior: `"name": "a"`, planned: `"name": "a"`, stored: `"name": "edited elsewhere"`},
		"a change, normalized": {
			prior: `"name": "a"`, planned: `"name": " b ", "protocol": "ipv6"`, stored: `"name": "a"`,
			wantBody: `"name":"b","protocol":"IPv6"`, wantDifferences: "name protocol",
		},
		"a change that Foreman already has": {prior: `"mtu": 1400`, planned: `"mtu": 9000`, stored: `"mtu": "9000"`},
		"removals send the default": {
			prior: `"mtu": 9000, "admin": true, "parent_id": 2`, stored: `"mtu": 9000, "admin": true, "parent_id": 2`,
			wantBody: `"admin":false,"mtu":1500,"parent_id":null`, wantDifferences: "parent_id mtu admin",
		},
		"a nested value": {
			planned: `"environment_id": 4`, wantBody: `"puppet_attributes":{"environment_id":4}`, wantDifferences: "environment_id",
		},
		"a value that is not returned": {planned: `"cacert": "x"`, wantBody: `"cacert":"x"`, wantUnverifiable: true},
		"a comment alone":              {prior: `"audit_comment": "a"`, planned: `"audit_comment": "b"`},
		"a comment with its subject": {
			prior: `"audit_comment": "a"`, planned: `"audit_comment": "a", "description": "x"`,
			wantBody: `"audit_comment":"a","description":"x"`, wantDifferences: "description",
		},
		"a secret with the same version": {prior: `"password_wo_version": 1`, planned: `"password_wo_version": 1`, secret: "new"},
		"a secret with a new version": {
			prior: `"password_wo_version": 1`, planned: `"password_wo_version": 2`, secret: "new", wantBody: `"password":"new"`, wantUnverifiable: true,
		},
		"a removed secret": {prior: `"password_wo_version": 1`, wantBody: `"password":null`, wantUnverifiable: true},
		"links keep the undeclared ones": {
			prior: `"hypervisor_ids": [1]`, planned: `"hypervisor_ids": [2]`, stored: `"hypervisors": [{"id": 9}, {"id": 1}]`,
			wantBody: `"hypervisor_ids":[2,9]`, wantDifferences: "hypervisor_ids",
		},
		"no links are an empty list": {
			prior: `"hypervisor_ids": [1]`, stored: `"hypervisors": [{"id": 1}]`, wantBody: `"hypervisor_ids":[]`, wantDifferences: "hypervisor_ids",
		},
		"adopted links are never removed": {
			prior: `"hypervisor_ids": [1, 2]`, planned: `"hypervisor_ids": [2]`, stored: `"hypervisors": [{"id": 1}, {"id": 2}]`,
			adopted: []string{"hypervisor_ids"},
		},
		"join records": {
			prior: `"hostgroup_ids": [1]`, planned: `"hostgroup_ids": [2]`,
			stored:   `"combinations": [{"id": 7, "hostgroup_id": 1}, {"id": 8, "hostgroup_id": 9}]`,
			wantBody: `"combinations_attributes":[{"_destroy":true,"id":7},{"hostgroup_id":2}]`, wantDifferences: "hostgroup_ids",
		},
		"parameters have their own requests": {
			prior: `"parameters": {"kept": "1", "gone": "1"}`, planned: `"parameters": {"kept": "1", "new": "1", "there": "1"}`,
			stored:     `"parameters": [{"id": 1, "name": "gone"}, {"id": 2, "name": "there", "value": "1"}, {"id": 3, "name": "theirs"}]`,
			wantNested: 2, wantDifferences: `parameters["new"] parameters["gone"]`,
		},
		"a removed block is emptied": {
			prior:      `"compute_attributes": [{"compute_resource_id": 4, "vm_attrs": {"cpus": "2"}}]`,
			stored:     `"compute_attributes": [{"id": 1, "compute_resource_id": 4, "vm_attrs": {"cpus": "2"}}]`,
			wantNested: 1, wantDifferences: "compute_attributes for compute resource 4",
		},
	} {
		t.Run(name, func(t *testing.T) {
			asked := change{prior: valuesFrom(t, group, c.prior), planned: valuesFrom(t, group, c.planned), adopted: c.adopted}
			asked.config = valuesFrom(t, group, c.planned)
			if c.secret != "" {
				asked.config["password_wo"] = valueOf(c.secret)
			}
			e := group.editOf(asked, recordFrom(t, c.stored))
			expectBody(t, e.body, c.wantBody)
			if got := strings.Join(e.differences, " "); got != c.wantDifferences {
				t.Errorf("the differences are %q, want %q", got, c.wantDifferences)
			}
			if len(e.nestedWrites) != c.wantNested || e.unverifiable != c.wantUnverifiable {
				t.Errorf("got %d nested writes, unverifiable = %t; want %d, %t", len(e.nestedWrites), e.unverifiable, c.wantNested, c.wantUnverifiable)
			}
		})
	}
}

func expectBody(t *testing.T, body foreman.Record, want string) {
	t.Helper()
	if got := string(ToJSON(body)); got != "{"+want+"}" {
		t.Errorf("the body is %s, want {%s}", got, want)
	}
}

func TestCreateSendsOnlyConfiguredValues(t *testing.T) {
	t.Parallel()
	asked := change{
		prior:   group.nulls(),
		planned: valuesFrom(t, group, `"name": "a"`, "id", "title", "family"),
		config:  valuesFrom(t, group, `"name": "a", "password_wo": "secret"`),
	}
	expectBody(t, group.editOf(asked, nil).body, `"name":"a","password":"secret"`)
}

func TestARecordUnderAnotherParentIsNotTheResultOfACreate(t *testing.T) {
	t.Parallel()
	planned := valuesFrom(t, group, `"name": "web", "parameters": {"a": "1"}`, "id", "title", "family")
	asked := change{prior: group.nulls(), planned: planned, config: planned}
	for stored, want := range map[string]bool{`"name": "web"`: true, `"name": "web", "parent_id": 7`: false, `"name": "WEB"`: false} {
		if got := group.couldResultFrom(asked, recordFrom(t, stored)); got != want {
			t.Errorf("%s: got %t, want %t", stored, got, want)
		}
	}
}
