package host

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"terraform-provider-foreman/internal/marker"
	"terraform-provider-foreman/provider/internal/host/common"
	"terraform-provider-foreman/provider/internal/host/field/fieldtest"
	"terraform-provider-foreman/provider/internal/host/hostattr"
)

func upgraded(t *testing.T, members string, wantDiagnostics ...string) hostattr.Values {
	t.Helper()
	var resp resource.UpgradeStateResponse
	upgradeState(t.Context(), resource.UpgradeStateRequest{RawState: &tfprotov6.RawState{JSON: []byte("{" + members + "}")}}, &resp)
	state := hostattr.Table.Decode(t.Context(), resp.State.Raw, &resp.Diagnostics)
	fieldtest.WantDiagnostics(t, resp.Diagnostics, wantDiagnostics...)
	return state
}

func TestUpgradeConvertsEachKindOfValue(t *testing.T) {
	got := upgraded(t, `"id": "7", "name": "node.example.net", "domain_id": 1, "medium_id": 0, "comment": "", "managed": true, "method": "build",
		"puppet_class_ids": [2, 1], "config_group_ids": [], "root_password": "secret", "parameters": {"a": "b", "`+marker.Reserved[0]+`": "x"},
		"compute_attributes": "{\"cpus\": 2, \"display\": [{\"Password\": \"p\", \"port\": 1}]}",
		"interfaces_attributes": [
			{"id": 10, "identifier": "bond0", "name": "node.example.net", "primary": true, "attached_devices": "eth0, eth1"},
			{"id": 11, "identifier": "bmc", "username": "admin", "password": "secret"},
			{"id": 12, "identifier": ""}]`)
	want := parse(t, `"id": 7, "name": "node.example.net", "fqdn": "node.example.net", "shortname": "node", "domain_id": 1, "managed": true,
		"provision_method": "build", "puppet_class_ids": [1, 2], "root_password_wo_version": 1, "parameters": {"a": "b"},
		"compute_attributes": "{\"cpus\":2,\"display\":[{\"port\":1}]}",
		"interfaces": {
			"bond0": {"id": 10, "fqdn": "node.example.net", "domain_id": 1, "primary": true, "attached_devices": ["eth0", "eth1"]},
			"bmc": {"id": 11, "username": "admin", "password_wo_version": 1}}`)
	for _, f := range hostattr.Table {
		if got.Changed(want, f) {
			t.Errorf("%s is %s, want %s", f.Name, got[f], want[f])
		}
	}
}

func TestUpgradeRefusesAStateWithoutID(t *testing.T) {
	if state := upgraded(t, `"name": "node"`, "Error: import the host"); state != nil {
		t.Errorf("the state is %v", state)
	}
}

// planMigration plans a configuration after the upgrade and the first refresh.
func planMigration(t *testing.T, disk, config string) *change {
	t.Helper()
	host, private := metalHost(), &common.PrivateState{}
	host.Disk = disk
	state := upgraded(t, `"id": "7", "name": "node.example.net", "root_password": "secret"`)
	finishUpgrade(state, host, private)
	c := planned(t, refreshedState(state, host, private), private, config)
	c.keepMigratedState()
	return c
}

func TestAMigratedHostPlansNothingForItsShortName(t *testing.T) {
	c := planMigration(t, "", base+`, "root_password_wo": "s", "root_password_wo_version": 1`)
	if changed := hostattr.Table.Where(c.planChanges); len(changed) != 1 || changed[0] != hostattr.RootPassword {
		t.Errorf("the plan changes %v", changed.Names())
	}
	fieldtest.WantDiagnostics(t, *c.Diags)
}

func TestAMigrationClearsNeitherDiskLayoutNorPassword(t *testing.T) {
	c := planMigration(t, "ignoredisk --only-use=sda", base)
	fieldtest.WantDiagnostics(t, *c.Diags)
	if c.planChanges(hostattr.Disk) {
		t.Errorf("the plan changes the disk layout to %s", c.Plan[hostattr.Disk])
	}
	c.keepMigratedPasswords()
	if password := c.overlay(metalHost()).RootPassword; password != nil {
		t.Errorf("the update sends the password %q", *password)
	}
}
