package acceptance

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"terraform-provider-foreman/internal/acctest"
)

// oldCatalogStates follows terraform-coop/foreman's schemas for testdata/catalog_migration.tf, with its zeros for
// what is unset, and with what it fills in undeclared. $type is the id of that type's record.
var oldCatalogStates = map[string]string{
	"architecture":     `"name": "aarch64", "operatingsystem_ids": null`,
	"model":            `"name": "R650", "info": "", "vendor_class": "", "hardware_model": ""`,
	"usergroup":        `"name": "ops", "admin": false`,
	"smartproxy":       `"name": "proxy", "url": "http://proxy.test"`,
	"httpproxy":        `"name": "web", "url": "http://web.test"`,
	"global_parameter": `"name": "site", "value": "one"`,
	"domain":           `"name": "example.test", "fullname": "", "parameters": {"ntp": "ntp.example.test"}`,
	"media":            `"name": "mirror", "path": "http://mirror.test", "os_family": "", "operatingsystem_ids": [$operatingsystem]`,
	"defaulttemplate":  `"operatingsystem_id": $operatingsystem, "provisioningtemplate_id": $provisioningtemplate, "templatekind_id": 6`,
	"user": `"login": "deploy", "password": "hunter-user", "admin": false, "firstname": "", "lastname": "", "mail": "", "description": "", "locale": "",
		"auth_source_id": 1, "default_location_id": 0, "default_organization_id": 0, "location_ids": [], "organization_ids": []`,
	"subnet": `"name": "rack7", "network": "192.0.2.0", "mask": "255.255.255.0", "network_type": "IPv4", "network_address": "192.0.2.0/24",
		"ipam": "None", "boot_mode": "DHCP", "mtu": 1500, "vlanid": 0, "gateway": "", "dns_primary": "", "dns_secondary": "", "from": "", "to": "",
		"template_id": 0, "dhcp_id": 0, "bmc_id": 0, "tftp_id": 0, "httpboot_id": 0, "description": "", "domain_ids": [$domain]`,
	"partitiontable": `"name": "plain", "layout": "autopart", "snippet": false, "locked": false, "audit_comment": "", "os_family": "", "description": "",
		"operatingsystem_ids": [$operatingsystem], "hostgroup_ids": [], "host_ids": []`,
	"operatingsystem": `"name": "Rocky", "major": "9", "minor": "", "title": "Rocky 9", "description": "", "family": "Redhat", "release_name": "",
		"password_hash": "SHA512", "architectures": [$architecture], "media": [$media], "partitiontables": [$partitiontable],
		"provisioning_templates": [40, $provisioningtemplate], "parameters": {}`,
	"provisioningtemplate": `"name": "kickstart", "template": "text", "snippet": false, "locked": false, "audit_comment": "", "description": "",
		"template_kind_id": 6, "operatingsystem_ids": [$operatingsystem],
		"template_combinations_attributes": [{"id": 1, "hostgroup_id": $hostgroup, "environment_id": 0}]`,
	"templateinput": `"name": "disk", "template_id": $provisioningtemplate, "input_type": "fact", "fact_name": "disk", "default": "sda", "description": "",
		"variable_name": "", "puppet_class_name": "", "puppet_parameter_name": "", "required": true, "advanced": false, "hidden_value": false,
		"value_type": "plain", "resource_type": ""`,
	"hostgroup": `"name": "metal", "title": "metal", "root_password": "hunter-root", "pxe_loader": "", "parameters": null, "parent_id": 0,
		"domain_id": $domain, "subnet_id": $subnet, "architecture_id": 0, "compute_profile_id": 0, "compute_resource_id": 0, "medium_id": 0,
		"operatingsystem_id": 0, "ptable_id": 0, "realm_id": 0, "environment_id": 0, "puppet_proxy_id": 0, "puppet_ca_proxy_id": 0,
		"content_source_id": 0, "content_view_id": 0, "lifecycle_environment_id": 0, "config_group_ids": [], "puppet_class_ids": []`,
	"parameter": `"name": "role", "value": "storage", "hostgroup_id": $hostgroup, "host_id": 0, "domain_id": 0, "subnet_id": 0, "operatingsystem_id": 0`,
	"computeresource": `"name": "kvm", "hypervisor": "Libvirt", "url": "test:///default", "password": "hunter-kvm", "user": "", "datacenter": "",
		"server": "", "description": "", "displaytype": "vnc", "setconsolepassword": true, "cachingenabled": false`,
	"computeprofile": `"name": "small", "compute_attributes": [{"id": 1, "name": "2 CPUs", "compute_resource_id": $computeresource,
		"vm_attrs": {"cpus": "2", "volumes_attributes": "{\"0\":{\"capacity\":\"10G\"}}"}}]`,
	"image": `"name": "rocky", "uuid": "/images/rocky", "username": "root", "user_data": false,
		"compute_resource_id": $computeresource, "operatingsystem_id": $operatingsystem, "architecture_id": $architecture`,
}

func oldCatalogState(w *acctest.Workspace) string {
	id := func(name string) string { return w.Resource("foreman_" + name + ".it").Get("id").String() }
	var resources []hclBody
	for name, attributes := range oldCatalogStates {
		resources = append(resources, hclBody{
			"mode": "managed", "type": "foreman_" + name, "name": "it", "provider": `provider["` + acctest.Source + `"]`,
			"instances": []hclBody{{
				"schema_version": 0, "private": []byte("null"),
				"attributes": json.RawMessage(`{"__meta__": null, "id": "` + id(name) + `", ` + os.Expand(attributes, id) + `}`),
			}},
		})
	}
	resources = append(resources, hclBody{
		"mode": "data", "type": "foreman_architecture", "name": "it", "provider": `provider["` + acctest.Source + `"]`,
		"instances": []hclBody{{"schema_version": 0, "attributes": hclBody{"__meta__": nil, "id": "1", "name": "x86_64", "operatingsystem_ids": []int{}}}},
	})
	return jsonText(hclBody{"version": 4, "terraform_version": "1.5.0", "serial": 1, "lineage": "moved", "resources": resources})
}

func TestAccCatalogTakesOverTheOldProvidersState(t *testing.T) {
	t.Parallel()
	configuration, err := os.ReadFile("testdata/catalog_migration.tf")
	if err != nil {
		t.Fatal(err)
	}
	l := emptyLab(t)
	// The records are first made with this provider, and Foreman takes no user without a password.
	acctest.NeedsCLI(t, "1.11.0", "1.11.0")
	w := l.Workspace(regexp.MustCompile(`\{\s*login = "deploy"\s*\}`).ReplaceAllString(string(configuration),
		"{\nlogin = \"deploy\"\npassword_wo = \"throwaway\"\npassword_wo_version = 1\n}"))
	w.Apply()
	w.Write(string(configuration))
	// Values that the old provider stored although they were not configured, and one that it did not know.
	id := func(name string) int64 { return w.Resource("foreman_" + name + ".it").Get("id").Int() }
	l.Admin.Put("/api/hostgroups/metal", hclBody{"hostgroup": hclBody{"subnet_id": id("subnet"), "description": "theirs"}})
	l.Admin.Put("/api/ptables/plain", hclBody{"ptable": hclBody{"operatingsystem_ids": []int64{id("operatingsystem")}}})
	l.Admin.Put(fmt.Sprintf("/api/templates/%d/template_inputs/%d", id("provisioningtemplate"), id("templateinput")),
		`{"template_input": {"required": true}}`)
	subnet := id("subnet")

	w.RestoreState(oldCatalogState(w))
	l.ExpectNoWrites(func() {
		w.ExpectEmptyPlan()
		w.Apply()
	})
	if got := len(w.Addresses()); got != len(oldCatalogStates)+1 || strings.Contains(w.RawState(), "hunter") {
		t.Errorf("the state holds a password, or %d resources in place of %d:\n%s", got, len(oldCatalogStates)+1, w.RawState())
	}
	w.Resource("foreman_subnet.it").Get("dhcp_id").Expect(nil)
	w.Resource("foreman_subnet.it").Get("cidr").Expect(24)

	// A later edit still leaves the undeclared values alone, and clears a declared one.
	w.Write(strings.NewReplacer(`"metal"`, `"iron"`, `parameters = { ntp = "ntp.example.test" }`, "").Replace(string(configuration)))
	w.Apply().Expect("0 added, 2 changed, 0 destroyed")
	l.Admin.Get("/api/hostgroups/iron").Get("subnet_id").Expect(subnet)
	expectNames(t, l.Admin.Get("/api/domains/example.test").Get("parameters"))
}
