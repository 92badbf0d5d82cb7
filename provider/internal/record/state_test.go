package record

import (
	"slices"
	"testing"
)

const storedGroup = `"id": 1, "name": "a", "title": "p/a", "parent_id": 2, "family": "Debian", "description": "", "protocol": "IPv4", "mtu": 1500,
	"url": "http://reader:hunter@a.test", "hypervisors": [{"id": 1}, {"id": 9}],
	"parameters": [{"id": 1, "name": "plain", "value": "2"}, {"id": 2, "name": "hidden", "value": "*****", "hidden_value?": true}],
	"compute_attributes": [{"id": 1, "compute_resource_id": 4, "vm_attrs": {"cpus": 2, "disks": {"b": 1, "a": 2}}}]`

const computedOfGroup = `"id": 1, "name": "a", "title": "p/a", "family": "Debian"`

func TestRefresh(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ state, want string }{
		"undeclared values stay null":   {`"mtu": null`, `"mtu": null`},
		"the declared spelling is kept": {`"protocol": "ipv4"`, `"protocol": "ipv4"`},
		"drift shows":                   {`"parent_id": 3, "description": "x"`, `"parent_id": 2`},
		"a value that is not returned":  {`"cacert": "x", "password_wo_version": 3`, `"cacert": "x", "password_wo_version": 3`},
		"a password in a URL is masked": {`"url": "http://a.test"`, `"url": "http://reader:xxxxx@a.test"`},
		"only declared links":           {`"hypervisor_ids": [1, 2]`, `"hypervisor_ids": [1]`},
		"only declared parameters":      {`"parameters": {"plain": "1", "hidden": "x", "gone": "1"}`, `"parameters": {"plain": "2", "hidden": "x"}`},
		"only declared blocks":          {`"compute_attributes": [{"compute_resource_id": 5}]`, `"compute_attributes": []`},
	} {
		t.Run(name, func(t *testing.T) {
			got := group.refresh(valuesFrom(t, group, c.state), recordFrom(t, storedGroup))
			expectValues(t, got, valuesFrom(t, group, computedOfGroup+", "+c.want))
		})
	}
}

func TestFillComputedReadsOnlyUnknownValues(t *testing.T) {
	t.Parallel()
	got := group.fillComputed(valuesFrom(t, group, `"name": "a", "mtu": 9000`, "id", "title", "family"), recordFrom(t, storedGroup))
	expectValues(t, got, valuesFrom(t, group, computedOfGroup+`, "mtu": 9000`))
}

func TestImportAdoptsCollectionsAndDefaults(t *testing.T) {
	t.Parallel()
	state, adopted := group.imported(valuesFrom(t, group, `"id": 1`), recordFrom(t, storedGroup))
	expectValues(t, state, valuesFrom(t, group, computedOfGroup+`, "parent_id": 2, "protocol": "IPv4", "mtu": 1500,
		"url": "http://reader:xxxxx@a.test", "hypervisor_ids": [1, 9], "hostgroup_ids": [], "parameters": {"plain": "2"},
		"compute_attributes": [{"compute_resource_id": 4, "vm_attrs": {"cpus": "2", "disks": "{\"a\":2,\"b\":1}"}}]`))
	if want := []string{"mtu", "hypervisor_ids", "hostgroup_ids", "parameters", "compute_attributes"}; !slices.Equal(adopted, want) {
		t.Errorf("adopted %q, want %q", adopted, want)
	}
}

func TestUpgradeFromTheOldProvider(t *testing.T) {
	t.Parallel()
	state, ok := group.upgraded(recordFrom(t, `"id": "7", "name": "a", "parent_id": 0, "description": "", "password": "hunter", "password_wo": "hunter",
		"hypervisor_ids": [3, 0], "combinations_attributes": [{"id": 1, "hostgroup_id": 5}], "parameters": null`))
	if !ok {
		t.Error("a state with an id was refused")
	}
	expectValues(t, state, valuesFrom(t, group, `"id": 7, "name": "a", "hypervisor_ids": [3], "hostgroup_ids": [5], "compute_attributes": []`))
	for old, want := range map[string]bool{`"id": "1", "hypervisor_id": 2`: true, `"id": "1", "hypervisor_id": 0`: false, `"hypervisor_id": 2`: false} {
		if _, got := image.upgraded(recordFrom(t, old)); got != want {
			t.Errorf("%s: got %t, want %t", old, got, want)
		}
	}
}
