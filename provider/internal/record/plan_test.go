package record

import (
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/diag"
)

func TestPlan(t *testing.T) {
	t.Parallel()
	const named = `"name": "a", `
	const computed = `"id": 1, "title": "a", "family": "Debian", ` + named
	for name, c := range map[string]struct {
		prior, config, want                 string
		adopted, configUnknown, wantUnknown []string
		wantReplace, wantWarning            string
	}{
		"a create leaves only computed values unknown": {
			config: named + `"password_wo": "secret"`, want: `"name": "a"`, wantUnknown: []string{"id", "title", "family"},
		},
		"a create keeps a configured computed value": {
			config: named + `"family": "Suse"`, want: named + `"family": "Suse"`, wantUnknown: []string{"id", "title"},
		},
		"another spelling is no change": {
			prior:  computed + `"protocol": "IPv4", "gateway": "192.0.2.1", "url": "http://a.test"`,
			config: `"name": " a ", "protocol": "ipv4", "gateway": "192.000.002.001", "url": "http://a.test/"`,
			want:   computed + `"protocol": "IPv4", "gateway": "192.0.2.1", "url": "http://a.test"`,
		},
		"a removed value is cleared, unless it is at its default": {
			prior: computed + `"description": "x", "mtu": 1500`, config: `"name": "a"`, want: computed + `"mtu": 1500`,
		},
		"a rename makes the derived values unknown": {
			prior: computed + `"mtu": 9000`, config: `"name": "b", "mtu": 9000`,
			want: `"id": 1, "name": "b", "mtu": 9000`, wantUnknown: []string{"title", "family"},
		},
		"so does a removal": {
			prior: computed + `"parent_id": 2`, config: `"name": "a"`, want: computed + `"parent_id": null`, wantUnknown: []string{"title"},
		},
		"so does an unknown value": {
			prior: computed + `"parent_id": 2`, config: `"name": "a"`, configUnknown: []string{"parent_id"},
			want: computed + `"parent_id": null`, wantUnknown: []string{"title", "parent_id"},
		},
		"a fixed value replaces the record when it changes": {
			prior: computed + `"protocol": "IPv4"`, config: named + `"protocol": "IPv6"`, want: computed + `"protocol": "IPv6"`, wantReplace: "protocol",
		},
		"but not when it is first configured": {
			prior: computed + `"protocol": null`, config: named + `"protocol": "IPv6"`, want: computed + `"protocol": "IPv6"`,
		},
		"an adopted value stays": {
			prior: computed + `"domain_id": 3, "hypervisor_ids": [1]`, config: `"name": "a"`, adopted: []string{"domain_id", "hypervisor_ids"},
			want: computed + `"domain_id": 3, "hypervisor_ids": [1]`,
		},
		"adopted members that are left out give a warning": {
			prior: computed + `"hypervisor_ids": [1, 2, 3]`, config: named + `"hypervisor_ids": [2]`, adopted: []string{"hypervisor_ids"},
			want: computed + `"hypervisor_ids": [2]`, wantWarning: "someone else: 1, 3.",
		},
		"adopted blocks follow the configuration": {
			prior: computed + `"compute_attributes": [{"compute_resource_id": 4}]`, config: named + `"compute_attributes": []`,
			adopted: []string{"compute_attributes"}, want: computed + `"compute_attributes": []`, wantWarning: "compute resource 4",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var diags diag.Diagnostics
			asked := change{prior: valuesFrom(t, group, c.prior), config: valuesFrom(t, group, c.config, c.configUnknown...), adopted: c.adopted}
			planned, replace := group.plan(asked, c.prior == "", &diags)
			expectValues(t, planned, valuesFrom(t, group, c.want, c.wantUnknown...))
			if got := strings.Trim(replace.String(), "[]"); got != c.wantReplace {
				t.Errorf("the plan replaces for %q, want %q", got, c.wantReplace)
			}
			warned := slices.ContainsFunc(diags, func(d diag.Diagnostic) bool { return strings.Contains(d.Detail(), c.wantWarning) })
			if diags.HasError() || warned != (c.wantWarning != "") {
				t.Errorf("got %v, want a warning with %q", diags, c.wantWarning)
			}
		})
	}
}
