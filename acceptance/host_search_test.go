package acceptance

import (
	"fmt"
	"testing"

	"terraform-provider-foreman/lab/testlab"
)

func TestAccHostSearchGivesAnInventory(t *testing.T) {
	r := startRack(t, testlab.Options{})
	parent := r.add("hostgroups", "hostgroup", `"name": "metal", "parent_id": GROUP, "group_parameters_attributes": [
		{"name": "role", "value": "none"}, {"name": "ntp", "value": "[\"a\", \"b\"]", "parameter_type": "array"},
		{"name": "key", "value": "hush-group", "hidden_value": true}, {"name": "token", "value": "overridden"}]`)
	group := r.add("hostgroups", "hostgroup", `"name": "storage", "parent_id": %d`, parent)
	r.Admin.Post("/api/common_parameters", `{"common_parameter": {"name": "site", "value": "zrh"}}`)
	r.add("hosts", "host", `"name": "store", "mac": "02:00:00:00:00:01", "hostgroup_id": %d, "organization_id": 1, "location_id": 2,
		"host_parameters_attributes": [{"name": "role", "value": "ceph"}, {"name": "token", "value": "hush-host", "hidden_value": true},
		{"name": "terraform_created", "value": "stamp"}]`, group)
	r.Extra = `data "foreman_hosts" "all" { search = "name ~ store" }`
	r.write()
	r.ExpectNoWrites(func() { r.Apply() })

	found := r.Resource("data.foreman_hosts.all").Get("hosts").List()[0]
	found.Get("hostgroup_title").Expect("lab/metal/storage")
	found.Get("ip").Expect(r.Admin.Host("store").Get("ip"))
	parameters := found.Get("parameters")
	parameters.Get("role").Expect("ceph")
	parameters.Get("site").Expect("zrh")
	parameters.Get("ntp").Expect(`["a","b"]`)
	found.Get("parameter_types", "ntp").Expect("array")
	for _, name := range []string{"key", "token", "terraform_created"} {
		if parameters.Has(name) {
			t.Errorf("the parameter %s is listed", name)
		}
	}

	// Foreman would show this account the global parameters alone, as if they were all.
	username, password := r.accountWithout("view_params")
	r.Provider = fmt.Sprintf("username = %q\npassword = %q", username, password)
	r.write()
	r.Apply()
	found = r.Resource("data.foreman_hosts.all").Get("hosts").List()[0]
	found.Get("parameters").Expect(nil)
	found.Get("hostgroup_title").Expect("lab/metal/storage")
}
