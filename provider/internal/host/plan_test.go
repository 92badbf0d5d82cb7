package host

import (
	"slices"
	"strings"
	"testing"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/host/field"
	"terraform-provider-foreman/provider/internal/host/field/fieldtest"
	"terraform-provider-foreman/provider/internal/host/hostattr"
	"terraform-provider-foreman/provider/internal/host/nicattr"
)

func TestAnUnchangedConfigurationPlansNothing(t *testing.T) {
	for title, c := range map[string]*change{
		"created":  planUpdate(t, metalHost(), base, base),
		"imported": planImport(t, metalHost(), base),
		"VM":       planUpdate(t, vmHost(), base+`, "compute_attributes": "{\"cpus\": 2}"`, base+`, "compute_attributes": "{\"cpus\": \"2\"}"`),
	} {
		if changed := hostattr.Table.Where(c.planChanges); len(changed) > 0 {
			t.Errorf("%s: the plan changes %v", title, changed.Names())
		}
	}
}

func TestPlanLeavesUnknownOnlyWhatFollowsFromAChange(t *testing.T) {
	for _, want := range []struct{ change, host, eth0, eth1 string }{
		{`"comment": "new"`, ``, ``, ``},
		{`"name": "node.example.net"`, ``, ``, ``},
		{`"name": "other"`, `fqdn`, `fqdn`, ``},
		{`"name": "other.example.org"`, `domain_id fqdn`, `domain_id fqdn`, ``},
		{`"name": "other.example.net"`, `fqdn`, `fqdn`, ``},
		{`"owner_id": 5`, ``, ``, ``},
		{`"subnet_id": 2`, `ip`, `ip mtu`, ``},
		{`"interfaces": {"eth0": {}, "eth1": {"subnet_id": 2}}`, ``, ``, `ip mtu`},
		{`"interfaces": {"eth0": {"mac": "02:00:00:00:00:09"}, "eth1": {}}`, `mac`, ``, ``},
		{`"interfaces": {"eth0": {}, "eth1": {"provision": true}}`, ``, ``, ``},
		{`"interfaces": {"eth0": {}, "eth1": {"attached_to": "eth0"}}`, ``, ``, `tag virtual`},
		{
			`"interfaces": {"eth0": {}, "eth1": {"primary": true}}`, `ip ip6 mac subnet6_id subnet_id`,
			`domain_id fqdn ip ip6 mtu name subnet6_id subnet_id`, `domain_id fqdn ip ip6 mtu name subnet6_id subnet_id`,
		},
		{`"secret_parameters_wo": "?"`, `secret_parameter_names secret_parameters_wo`, ``, ``},
	} {
		plan := planUpdate(t, metalHost(), base, base+", "+want.change).Plan
		got, nics := want, hostattr.InterfacesOf(plan)
		got.host, got.eth0, got.eth1 = fieldtest.Unknowns(plan), fieldtest.Unknowns(nics["eth0"]), fieldtest.Unknowns(nics["eth1"])
		if got != want {
			t.Errorf("unknown:\n got %q\nwant %q", got, want)
		}
	}
}

func TestANewGroupLeavesInheritedFieldsUnknown(t *testing.T) {
	c := planUpdate(t, vmHost(), base, base+`, "hostgroup_id": 2, "medium_id": 5`)
	for f, unknown := range map[*hostattr.Field]bool{
		hostattr.OperatingSystemID: true, hostattr.EnvironmentID: true, hostattr.ComputeProfileID: true, hostattr.Subnet6ID: true,
		hostattr.MediumID: false, hostattr.SubnetID: false, hostattr.DomainID: false, hostattr.ComputeResourceID: false,
	} {
		if c.Plan.IsUnknown(f) != unknown {
			t.Errorf("%s is planned as %s", f.Name, c.Plan[f])
		}
	}
}

func TestFlagsSelectWhatAnUpdateNeeds(t *testing.T) {
	type needs struct {
		change, readByInstall, plugins string
		selfContained                  bool
	}
	for _, want := range []needs{
		{`"comment": "new"`, ``, ``, true},
		{`"medium_id": 2`, `medium_id`, ``, true},
		{`"puppet_class_ids": [1]`, ``, `puppet_class_ids`, true},
		{`"puppet_class_ids": []`, ``, ``, true},
		{`"parameters": {"a": "b"}`, ``, ``, false},
		{`"interfaces": {"eth0": {}, "eth1": {"mac": "02:00:00:00:00:09"}}`, `interfaces`, ``, false},
	} {
		c := planUpdate(t, metalHost(), base, base+", "+want.change)
		names := func(fields field.Table[foreman.Host]) string { return strings.Join(fields.Names(), " ") }
		if got := (needs{want.change, names(c.changesReadByInstall()), names(c.fieldsNeedingPlugins()), c.isSelfContained()}); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestOnlyWhatWasNeverConfiguredIsLeftInForeman(t *testing.T) {
	host := metalHost()
	host.Parameters = []foreman.Parameter{{ID: 1, Name: "role", Type: "string", Value: []byte(`"web"`)}}
	const withRole, bare = base + `, "parameters": {"role": "web"}`, `"name": "node", "hostgroup_id": 1`
	if got := planImport(t, host, bare).leftInForeman(); !slices.Equal(got, []string{"interface eth0", "interface eth1", "parameter role"}) {
		t.Errorf("an imported host keeps %q", got)
	}
	if got := planUpdate(t, host, withRole, bare).leftInForeman(); !slices.Equal(got, []string{"interface eth0"}) {
		t.Errorf("a created host keeps %q", got)
	}
}

func TestAnInterfaceThatFactsRenamedKeepsItsValues(t *testing.T) {
	const config = `"name": "node", "hostgroup_id": 1, "interfaces": {"eth0": {"primary": true}}`
	for address, want := range map[string]string{"192.0.2.10": "", "": "ip"} {
		c, renamed := planUpdate(t, metalHost(), config, config), metalHost()
		renamed.Interfaces[0].Identifier = "ens3"
		renamed.IP, renamed.Interfaces[0].IP = address, address
		c.State, c.sources.record = refreshedState(c.State, renamed, c.Private), renamed
		c.planValues()
		nic := hostattr.InterfacesOf(c.Plan)["eth0"]
		if onHost, onNIC := fieldtest.Unknowns(c.Plan), fieldtest.Unknowns(nic); onHost != want || onNIC != want || nic.ID(nicattr.ID) != 10 {
			t.Errorf("with the address %q, interface %d has %q unknown and its host %q", address, nic.ID(nicattr.ID), onNIC, onHost)
		}
	}
}
