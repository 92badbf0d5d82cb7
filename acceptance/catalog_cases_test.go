package acceptance

import (
	"fmt"
	"slices"

	"terraform-provider-foreman/internal/acctest"
)

// kindCase is one catalog resource, with every attribute that can change in place.
type kindCase struct {
	resource string
	// route is the collection under /api, and wrapper the key around a write.
	route, wrapper string
	// constant is declared throughout.
	constant hclBody
	// findBy is the data source's arguments, and importName an import id made of names.
	findBy     hclBody
	importName string
	attributes []attributeCase
}

// attributeCase is created as first, changed to second, and then removed.
type attributeCase struct {
	name          string
	first, second any
	// key is what is sent, and shown what Foreman answers with, if they are not name.
	key, shown string
	// cleared is what Foreman stores after the removal.
	cleared any
	// stays is for an attribute that cannot be removed, or whose removal changes nothing.
	stays, notReturned bool
	// partner is removed in the same step, and sentWith is sent with it unchanged.
	partner, sentWith string
}

func valueAttr(name string, first, second any) attributeCase {
	return attributeCase{name: name, first: first, second: second, key: name, shown: name}
}

func stringAttr(name string) attributeCase { return valueAttr(name, "one", "two") }

// boolAttr ends as true, so that its removal has something to clear.
func boolAttr(name string) attributeCase { return valueAttr(name, false, true).resetsTo(false) }

func idAttr(name string, ids [2]int64) attributeCase { return valueAttr(name, ids[0], ids[1]) }

func linksAttr(name, shown string, ids [2]int64) attributeCase {
	return valueAttr(name, ids[:1], ids[1:]).shownAs(shown)
}

func parametersAttr() attributeCase {
	return valueAttr("parameters", map[string]string{"kept": "1", "edited": "1", "dropped": "1"}, map[string]string{"kept": "1", "edited": "2", "added": ""})
}

func (a attributeCase) sentAs(key string) attributeCase {
	a.key = key
	return a
}

func (a attributeCase) shownAs(key string) attributeCase {
	a.shown = key
	return a
}

func (a attributeCase) as(key string) attributeCase { return a.sentAs(key).shownAs(key) }
func (a attributeCase) resetsTo(value any) attributeCase {
	a.cleared = value
	return a
}

func (a attributeCase) staying() attributeCase {
	a.stays = true
	return a
}

func (a attributeCase) unreturned() attributeCase {
	a.notReturned = true
	return a
}

func (a attributeCase) removedWith(p string) attributeCase {
	a.partner = p
	return a
}

func (a attributeCase) sendingAlso(key string) attributeCase {
	a.sentWith = key
	return a
}

const named = `"name": "other%[1]d"`

// createTwo creates two records for the cases to refer to. Each %[1]d is 1, then 2.
func createTwo(l *acctest.Lab, route, wrapper, fields string) (ids [2]int64) {
	for i := range ids {
		ids[i] = l.Admin.Post("/api/"+route, fmt.Sprintf(`{"`+wrapper+`": {`+fields+`}}`, i+1)).Get("id").Int()
	}
	return ids
}

// puppetAttributes need a plugin, which a real Foreman may lack.
func puppetAttributes(l *acctest.Lab, proxies [2]int64) []attributeCase {
	if acctest.OnRealForeman() {
		return nil
	}
	return []attributeCase{
		idAttr("puppet_proxy_id", proxies),
		linksAttr("puppet_class_ids", "puppetclasses", createTwo(l, "puppetclasses", "puppetclass", named)).sentAs("puppet_attributes"),
		linksAttr("config_group_ids", "config_groups", createTwo(l, "config_groups", "config_group", named)).sentAs("puppet_attributes"),
		idAttr("environment_id", createTwo(l, "environments", "environment", named)).sentAs("puppet_attributes"),
	}
}

// hypervisorCase is what differs between types of compute resource.
type hypervisorCase struct {
	// fields create one through the API.
	fields     string
	constant   hclBody
	attributes []attributeCase
	userData   attributeCase
}

// chooseHypervisor takes VMware, which has the most attributes, unless Foreman would dial the vCenter.
func chooseHypervisor() hypervisorCase {
	console := valueAttr("setconsolepassword", true, false).as("set_console_password").resetsTo(true)
	if acctest.OnRealForeman() {
		return hypervisorCase{
			`, "provider": "Libvirt", "url": "test:///default"`, hclBody{"hypervisor": "libvirt", "url": "test:///default"},
			[]attributeCase{console}, boolAttr("user_data").unreturned(),
		}
	}
	return hypervisorCase{
		`, "provider": "Vmware", "server": "vcenter%[1]d.test", "user": "u", "password": "p", "datacenter": "d"`,
		hclBody{"hypervisor": "vmware", "password_wo": "throwaway", "password_wo_version": 1},
		[]attributeCase{
			valueAttr("server", "a.test", "b.test").staying(), stringAttr("user").staying(), stringAttr("datacenter").staying(),
			console, valueAttr("cachingenabled", true, false).as("caching_enabled").resetsTo(true),
		},
		boolAttr("user_data"),
	}
}

func kindCases(l *acctest.Lab) []kindCase {
	hypervisor := chooseHypervisor()
	var (
		organizations = createTwo(l, "organizations", "organization", named)
		locations     = createTwo(l, "locations", "location", named)
		architectures = createTwo(l, "architectures", "architecture", named)
		domains       = createTwo(l, "domains", "domain", named)
		groups        = createTwo(l, "hostgroups", "hostgroup", named)
		roles         = createTwo(l, "roles", "role", named)
		usergroups    = createTwo(l, "usergroups", "usergroup", named)
		profiles      = createTwo(l, "compute_profiles", "compute_profile", named)
		systems       = createTwo(l, "operatingsystems", "operatingsystem", named+`, "major": "1"`)
		inFirstSystem = fmt.Sprintf(`, "operatingsystem_ids": [%d]`, systems[0])
		media         = createTwo(l, "media", "medium", named+`, "path": "http://mirror.test/%[1]d"`)
		tables        = createTwo(l, "ptables", "ptable", named+`, "layout": "x"`)
		templates     = createTwo(l, "provisioning_templates", "provisioning_template", named+`, "template": "x", "template_kind_id": 6`+inFirstSystem)
		proxies       = createTwo(l, "smart_proxies", "smart_proxy", named+`, "url": "http://proxy%[1]d.test"`)
		httpProxies   = createTwo(l, "http_proxies", "http_proxy", named+`, "url": "http://web%[1]d.test"`)
		subnets       = createTwo(l, "subnets", "subnet", named+`, "network": "10.%[1]d.0.0", "cidr": 16`)
		subnets6      = createTwo(l, "subnets", "subnet", `"name": "six%[1]d", "network_type": "IPv6", "network": "2001:db8:%[1]d::", "cidr": 64`)
		realms        = createTwo(l, "realms", "realm", named+fmt.Sprintf(`, "realm_type": "FreeIPA", "realm_proxy_id": %d`, proxies[0]))
		users         = createTwo(l, "users", "user", `"login": "member%[1]d", "auth_source_id": 1, "password": "throwaway"`)
		hypervisors   = createTwo(l, "compute_resources", "compute_resource", named+hypervisor.fields)
	)
	// A host group takes only a profile that has attributes.
	for _, profile := range profiles {
		l.Admin.Post(fmt.Sprintf("/api/compute_profiles/%d/compute_resources/%d/compute_attributes", profile, hypervisors[1]),
			`{"compute_attribute": {"vm_attrs": {"cpus": "1"}}}`)
	}
	name, description := stringAttr("name").staying(), stringAttr("description")
	byName := hclBody{"name": "one"}
	inSystems := linksAttr("operatingsystem_ids", "operatingsystems", systems)
	inOrganizations, inLocations := linksAttr("organization_ids", "organizations", organizations), linksAttr("location_ids", "locations", locations)
	placed := func(attributes ...attributeCase) []attributeCase {
		return append(attributes, inOrganizations, inLocations)
	}
	parameterAttributes := []attributeCase{
		name, valueAttr("parameter_type", "integer", "json").resetsTo("string").sendingAlso("value"),
		boolAttr("hidden_value").shownAs("hidden_value?"), valueAttr("value", "1", "2"),
	}
	vmAttributes := func(cpus string) hclBlocks {
		return hclBlocks{{"compute_resource_id": hypervisors[0], "vm_attrs": map[string]string{"cpus": cpus, "volumes_attributes": `{"0":{"capacity":"10G"}}`}}}
	}

	return []kindCase{
		{"architecture", "architectures", "architecture", nil, byName, "one", []attributeCase{name, inSystems}},
		{"computeprofile", "compute_profiles", "compute_profile", nil, byName, "one", []attributeCase{
			name, valueAttr("compute_attributes", vmAttributes("1"), vmAttributes("2")).sentAs("vm_attrs"),
		}},
		{"computeresource", "compute_resources", "compute_resource", hypervisor.constant, byName, "one", slices.Concat(
			placed(name, description, idAttr("http_proxy_id", httpProxies).unreturned()), hypervisor.attributes,
		)},
		{"defaulttemplate", fmt.Sprintf("operatingsystems/%d/os_default_templates", systems[0]), "os_default_template",
			hclBody{"operatingsystem_id": systems[0]}, hclBody{"operatingsystem_id": systems[0], "templatekind_id": 6}, "other1 1/provision", []attributeCase{
				idAttr("provisioningtemplate_id", templates).as("provisioning_template_id").staying(),
				valueAttr("templatekind_id", 6, 7).as("template_kind_id").staying(),
			}},
		{"domain", "domains", "domain", nil, byName, "one", placed(name, stringAttr("fullname"), idAttr("dns_id", proxies), parametersAttr())},
		{"global_parameter", "common_parameters", "common_parameter", nil, byName, "one", parameterAttributes},
		{"hostgroup", "hostgroups", "hostgroup", nil, hclBody{"title": "other1/one"}, "other1/one", slices.Concat(placed(
			name, description, idAttr("parent_id", groups), idAttr("architecture_id", architectures), idAttr("operatingsystem_id", systems),
			idAttr("medium_id", media), idAttr("ptable_id", tables), idAttr("domain_id", domains), idAttr("subnet_id", subnets), idAttr("subnet6_id", subnets6),
			idAttr("realm_id", realms), idAttr("compute_resource_id", hypervisors), idAttr("compute_profile_id", profiles),
			valueAttr("pxe_loader", "PXELinux BIOS", "Grub2 UEFI"), parametersAttr(), idAttr("puppet_ca_proxy_id", proxies),
		), puppetAttributes(l, proxies))},
		{"httpproxy", "http_proxies", "http_proxy", nil, byName, "one", placed(
			name, valueAttr("url", "http://a.test", "http://b.test").staying(), stringAttr("username"), stringAttr("cacert").unreturned(),
		)},
		{"image", fmt.Sprintf("compute_resources/%d/images", hypervisors[1]), "image",
			hclBody{"compute_resource_id": hypervisors[1]}, hclBody{"compute_resource_id": hypervisors[1], "name": "one"}, "other2/one", []attributeCase{
				name, stringAttr("uuid").staying(), stringAttr("username").staying(), hypervisor.userData,
				idAttr("operatingsystem_id", systems).staying(), idAttr("architecture_id", architectures).staying(),
			}},
		{"location", "locations", "location", nil, byName, "other1/one", []attributeCase{
			name, description, idAttr("parent_id", locations), inOrganizations, parametersAttr(),
		}},
		{"media", "media", "medium", nil, byName, "one", placed(
			name, valueAttr("path", "http://a.test/$arch", "http://b.test/$arch").staying(), valueAttr("os_family", "Debian", "Redhat"), inSystems,
		)},
		{"model", "models", "model", nil, byName, "one", []attributeCase{name, stringAttr("info"), stringAttr("vendor_class"), stringAttr("hardware_model")}},
		{"operatingsystem", "operatingsystems", "operatingsystem", nil, hclBody{"name": "one", "major": "9", "minor": "1"}, "Some system", []attributeCase{
			name, valueAttr("major", "9", "10").staying(), valueAttr("minor", "1", "2"), valueAttr("description", "Some system", "Another"),
			valueAttr("family", "Suse", "Redhat").staying(), stringAttr("release_name"), valueAttr("password_hash", "Base64", "SHA256").resetsTo("SHA512"),
			linksAttr("architectures", "architectures", architectures).sentAs("architecture_ids"), linksAttr("media", "media", media).sentAs("medium_ids"),
			linksAttr("partitiontables", "ptables", tables).sentAs("ptable_ids"),
			linksAttr("provisioning_templates", "provisioning_templates", templates).sentAs("provisioning_template_ids"), parametersAttr(),
		}},
		{"organization", "organizations", "organization", nil, hclBody{"title": "other1/one"}, "other1/one", []attributeCase{
			name, description, idAttr("parent_id", organizations), inLocations, parametersAttr(),
		}},
		{"parameter", fmt.Sprintf("domains/%d/parameters", domains[0]), "parameter",
			hclBody{"domain_id": domains[0]}, hclBody{"domain_id": domains[0], "name": "one"}, "domain/other1/one", parameterAttributes},
		{"partitiontable", "ptables", "ptable", nil, byName, "one", placed(
			name, description, stringAttr("audit_comment").unreturned().sentAs(""), stringAttr("layout").staying(), valueAttr("os_family", "Debian", "Redhat"),
			boolAttr("snippet").unreturned(), boolAttr("locked"), inSystems,
		)},
		{"provisioningtemplate", "provisioning_templates", "provisioning_template", nil, byName, "one", placed(
			name, description, stringAttr("template").staying().sendingAlso("audit_comment"), stringAttr("audit_comment").unreturned().sentAs(""),
			valueAttr("template_kind_id", 6, 7).staying(), boolAttr("locked"), inSystems,
			linksAttr("hostgroup_ids", "template_combinations", groups).sentAs("template_combinations_attributes"),
		)},
		{"realm", "realms", "realm", nil, byName, "one", placed(
			name, valueAttr("realm_type", "FreeIPA", "Active Directory").staying(), idAttr("realm_proxy_id", proxies).staying(),
		)},
		{"smartproxy", "smart_proxies", "smart_proxy", nil, byName, "one", placed(name, valueAttr("url", "http://a.test", "http://b.test").staying())},
		{"subnet", "subnets", "subnet", nil, hclBody{"network": "192.0.2.0"}, "one", placed(
			name, description, valueAttr("gateway", "192.0.2.1", "192.0.2.2"),
			valueAttr("dns_primary", "192.0.2.3", "192.0.2.4"), valueAttr("dns_secondary", "192.0.2.5", "192.0.2.6"),
			valueAttr("ipam", "DHCP", "Internal DB").resetsTo("None"), valueAttr("from", "192.0.2.10", "192.0.2.11").staying(),
			valueAttr("to", "192.0.2.20", "192.0.2.21").removedWith("from"), valueAttr("boot_mode", "DHCP", "Static").resetsTo("DHCP"),
			valueAttr("vlanid", 7, 0), valueAttr("mtu", 1400, 9000).resetsTo(1500), valueAttr("nic_delay", 1, 2),
			idAttr("dhcp_id", proxies), idAttr("tftp_id", proxies), idAttr("httpboot_id", proxies),
			idAttr("template_id", proxies), idAttr("dns_id", proxies), idAttr("bmc_id", proxies),
			valueAttr("mask", "255.255.255.0", "255.255.255.128").staying(), valueAttr("network", "192.0.2.0", "192.0.2.128").staying(),
			linksAttr("domain_ids", "domains", domains), parametersAttr(),
		)},
		{"templateinput", fmt.Sprintf("templates/%d/template_inputs", templates[0]), "template_input",
			hclBody{"template_id": templates[0]}, hclBody{"template_id": templates[0], "name": "one"}, "other1/one", []attributeCase{
				name, description, valueAttr("input_type", "fact", "variable").staying(), stringAttr("fact_name"), stringAttr("variable_name").staying(),
				stringAttr("puppet_class_name"), stringAttr("puppet_parameter_name"), stringAttr("default"), boolAttr("required"), boolAttr("hidden_value"),
				boolAttr("advanced").unreturned(), valueAttr("value_type", "date", "search").unreturned(), stringAttr("resource_type").unreturned(),
			}},
		{"user", "users", "user", hclBody{"password_wo": "throwaway", "password_wo_version": 1}, hclBody{"login": "one"}, "one", []attributeCase{
			stringAttr("login").staying(), stringAttr("firstname"), stringAttr("lastname"),
			valueAttr("mail", "a@example.test", "b@example.test").staying(), description,
			valueAttr("locale", "de", "fr"), valueAttr("timezone", "Berlin", "Tokyo"), boolAttr("admin"), boolAttr("disabled"),
			idAttr("default_organization_id", organizations).shownAs("default_organization"),
			idAttr("default_location_id", locations).shownAs("default_location"),
			linksAttr("role_ids", "roles", roles),
			// Each default must be among these.
			valueAttr("organization_ids", organizations[:], organizations[1:]).shownAs("organizations"),
			valueAttr("location_ids", locations[:], locations[1:]).shownAs("locations"),
		}},
		{"usergroup", "usergroups", "usergroup", nil, hclBody{"name": "team1"}, "team1", []attributeCase{
			valueAttr("name", "team1", "team2").staying(), boolAttr("admin"),
			linksAttr("user_ids", "users", users), linksAttr("usergroup_ids", "usergroups", usergroups), linksAttr("role_ids", "roles", roles),
		}},
	}
}
