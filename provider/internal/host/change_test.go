package host

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/host/common"
	"terraform-provider-foreman/provider/internal/host/field/fieldtest"
	"terraform-provider-foreman/provider/internal/host/hostattr"
)

const (
	mac0 = "02:00:00:00:00:00"
	mac1 = "02:00:00:00:00:01"

	// base is a configuration of metalHost. A later member with the same name overrides one of these.
	base = `"name": "node", "hostgroup_id": 1, "interfaces": {"eth0": {}, "eth1": {}}`
)

func metalHost() *foreman.Host {
	return &foreman.Host{
		ID: 7, Name: "node.example.net", DomainID: 1, DomainName: "example.net", Managed: true, Enabled: true,
		HostgroupID: 1, OwnerID: 4, OwnerType: "User", OperatingSystemID: 1, SubnetID: 1, MAC: mac0, IP: "192.0.2.10", ProvisionMethod: "build",
		Interfaces: []foreman.Interface{
			{
				ID: 10, Identifier: "eth0", Type: foreman.TypeInterface, MAC: mac0, IP: "192.0.2.10", SubnetID: 1, Managed: true,
				Name: "node.example.net", DomainID: 1, DomainName: "example.net", Primary: true, Provision: true,
			},
			{ID: 11, Identifier: "eth1", Type: foreman.TypeInterface, MAC: mac1, IP: "192.0.2.11", SubnetID: 1, Managed: true},
		},
	}
}

func vmHost() *foreman.Host {
	host := metalHost()
	host.ComputeResourceID, host.UUID, host.Hypervisor = 3, "vm-1", foreman.VMware
	return host
}

func parse(t *testing.T, members string) hostattr.Values {
	t.Helper()
	return fieldtest.Parse(t, hostattr.Table, members)
}

// planned is the plan of a configuration. For a new host, state is nil.
func planned(t *testing.T, state hostattr.Values, private *common.PrivateState, config string) *change {
	t.Helper()
	c := &change{Change: common.Change{Config: parse(t, config), Private: private, Diags: &diag.Diagnostics{}}}
	if state != nil {
		c.State = fieldtest.Stored(t, hostattr.Table, state)
	}
	c.planValues()
	return c
}

func planCreate(t *testing.T, config string) *change {
	t.Helper()
	return planned(t, nil, &common.PrivateState{}, config)
}

func planImport(t *testing.T, host *foreman.Host, config string) *change {
	t.Helper()
	return planned(t, importedState(host, ""), &common.PrivateState{}, config)
}

// planUpdate plans a configuration for a host that this resource created from the one before.
func planUpdate(t *testing.T, host *foreman.Host, before, config string) *change {
	t.Helper()
	created := planCreate(t, before)
	created.Private.Stamp, created.Private.CreatedVM = "stamp", host.UUID
	if mismatches := created.fillComputed(host); len(mismatches) > 0 {
		t.Fatalf("the host does not match {%s}: %v", before, mismatches)
	}
	return planned(t, refreshedState(created.Plan, host, created.Private), created.Private, config)
}

// wanted is the host that an update would ask for.
func wanted(c *change, stored *foreman.Host) *foreman.Host {
	want := c.overlay(stored)
	c.overlayInterfaces(want, stored)
	return want
}
