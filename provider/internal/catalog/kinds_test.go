package catalog_test

import (
	"fmt"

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
	// cleared is what Foreman holds after the removal.
	cleared any
	// stays is for an attribute that cannot be removed, or whose removal changes nothing.
	stays, unshown bool
	// partner is removed in the same step, and sentWith is sent with it unchanged.
	partner, sentWith string
}

func attribute(name string, first, second any) attributeCase {
	return attributeCase{name: name, first: first, second: second, key: name, shown: name}
}

func texts(name string) attributeCase { return attribute(name, "one", "two") }

// flagged ends as true, so that its removal has something to clear.
func flagged(name string) attributeCase { return attribute(name, false, true).resetsTo(false) }

func pair(name string, ids [2]int64) attributeCase { return attribute(name, ids[0], ids[1]) }

func linked(name, shown string, ids [2]int64) attributeCase {
	return attribute(name, ids[:1], ids[1:]).shownAs(shown)
}

func parametersCase() attributeCase {
	return attribute("parameters", map[string]string{"kept": "1", "edited": "1", "dropped": "1"}, map[string]string{"kept": "1", "edited": "2", "added": ""})
}

func (a attributeCase) sentAs(key string) attributeCase  { a.key = key; return a }
func (a attributeCase) shownAs(key string) attributeCase { a.shown = key; return a }
func (a attributeCase) as(key string) attributeCase      { return a.sentAs(key).shownAs(key) }
func (a attributeCase) resetsTo(value any) attributeCase { a.cleared = value; return a }
func (a attributeCase) staying() attributeCase           { a.stays = true; return a }
func (a attributeCase) hidden() attributeCase            { a.unshown = true; return a }
func (a attributeCase) removedWith(p string) attributeCase {
	a.partner = p
	return a
}

func (a attributeCase) bringing(key string) attributeCase {
	a.sentWith = key
	return a
}

// twoOf creates two records for the cases to refer to. Each %[1]d is 1, then 2.
func twoOf(l *acctest.Lab, route, wrapper, fields string) (ids [2]int64) {
	for i := range ids {
		ids[i] = l.Admin.Post("/api/"+route, fmt.Sprintf(`{"`+wrapper+`": {`+fields+`}}`, i+1)).Get("id").Int()
	}
	return ids
}

func kindCases(l *acctest.Lab) []kindCase {
	const named = `"name": "other%[1]d"`
	var (
		organizations = twoOf(l, "organizations", "organization", named)
		locations     = twoOf(l, "locations", "location", named)
		architectures = twoOf(l, "architectures", "architecture", named)
		domains       = twoOf(l, "domains", "domain", named)
		groups        = twoOf(l, "hostgroups", "hostgroup", named)
		roles         = twoOf(l, "roles", "role", named)
		usergroups    = twoOf(l, "usergroups", "usergroup", named)
		profiles      = twoOf(l, "compute_profiles", "compute_profile", named)
		environments  = twoOf(l, "environments", "environment", named)
		configGroups  = twoOf(l, "config_groups", "config_group", named)
		classes       = twoOf(l, "puppetclasses", "puppetclass", named)
		systems       = twoOf(l, "operatingsystems", "operatingsystem", named+`, "major": "1"`)
		media         = twoOf(l, "media", "medium", named+`, "path": "http://mirror.test/%[1]d"`)
		tables        = twoOf(l, "ptables", "ptable", named+`, "layout": "x"`)
		templates     = twoOf(l, "provisioning_templates", "provisioning_template", named+`, "template": "x", "template_kind_id": 6`)
		proxies       = twoOf(l, "smart_proxies", "smart_proxy", named+`, "url": "http://proxy%[1]d.test"`)
		httpProxies   = twoOf(l, "http_proxies", "http_proxy", named+`, "url": "http://web%[1]d.test"`)
		subnets       = twoOf(l, "subnets", "subnet", named+`, "network": "10.%[1]d.0.0", "cidr": 16`)
		subnets6      = twoOf(l, "subnets", "subnet", `"name": "six%[1]d", "network_type": "IPv6", "network": "2001:db8:%[1]d::", "cidr": 64`)
		realms        = twoOf(l, "realms", "realm", named+fmt.Sprintf(`, "realm_type": "FreeIPA", "realm_proxy_id": %d`, proxies[0]))
		users         = twoOf(l, "users", "user", `"login": "member%[1]d", "auth_source_id": 1, "password": "throwaway"`)
		hypervisors   = twoOf(l, "compute_resources", "compute_resource", named+`, "provider": "Vmware", "server": "vcenter%[1]d.test", "user": "u", "password": "p", "datacenter": "d"`)
	)
	name, description := texts("name").staying(), texts("description")
	byName := hclBody{"name": "one"}
	inSystems := linked("operatingsystem_ids", "operatingsystems", systems)
	inOrganizations, inLocations := linked("organization_ids", "organizations", organizations), linked("location_ids", "locations", locations)
	placed := func(attributes ...attributeCase) []attributeCase {
		return append(attributes, inOrganizations, inLocations)
	}
	parameterAttributes := []attributeCase{
		name, attribute("parameter_type", "integer", "json").resetsTo("string").bringing("value"),
		flagged("hidden_value").shownAs("hidden_value?"), attribute("value", "1", "2"),
	}
	vmAttributes := func(cpus string) hclBlocks {
		return hclBlocks{{"compute_resource_id": hypervisors[0], "vm_attrs": map[string]string{"cpus": cpus, "volumes_attributes": `{"0":{"size_gb":"10"}}`}}}
	}

	return []kindCase{
		{"architecture", "architectures", "architecture", nil, byName, "one", []attributeCase{name, inSystems}},
		{"computeprofile", "compute_profiles", "compute_profile", nil, byName, "one", []attributeCase{
			name, attribute("compute_attributes", vmAttributes("1"), vmAttributes("2")).sentAs("vm_attrs"),
		}},
		{"computeresource", "compute_resources", "compute_resource", hclBody{"hypervisor": "vmware"}, byName, "one", placed(
			name, description, attribute("server", "a.test", "b.test").staying(), texts("user").staying(), texts("datacenter").staying(),
			attribute("setconsolepassword", true, false).as("set_console_password").resetsTo(true),
			attribute("cachingenabled", true, false).as("caching_enabled").resetsTo(true),
			pair("http_proxy_id", httpProxies).hidden(),
		)},
		{"defaulttemplate", fmt.Sprintf("operatingsystems/%d/os_default_templates", systems[0]), "os_default_template",
			hclBody{"operatingsystem_id": systems[0]}, hclBody{"operatingsystem_id": systems[0], "templatekind_id": 6}, "other1 1/provision", []attributeCase{
				pair("provisioningtemplate_id", templates).as("provisioning_template_id").staying(),
				attribute("templatekind_id", 6, 7).as("template_kind_id").staying(),
			}},
		{"domain", "domains", "domain", nil, byName, "one", placed(name, texts("fullname"), pair("dns_id", proxies), parametersCase())},
		{"global_parameter", "common_parameters", "common_parameter", nil, byName, "one", parameterAttributes},
		{"hostgroup", "hostgroups", "hostgroup", nil, hclBody{"title": "other1/one"}, "other1/one", placed(
			name, description, pair("parent_id", groups), pair("architecture_id", architectures), pair("operatingsystem_id", systems),
			pair("medium_id", media), pair("ptable_id", tables), pair("domain_id", domains), pair("subnet_id", subnets), pair("subnet6_id", subnets6),
			pair("realm_id", realms), pair("compute_resource_id", hypervisors), pair("compute_profile_id", profiles),
			attribute("pxe_loader", "PXELinux BIOS", "Grub2 UEFI"), parametersCase(), pair("puppet_proxy_id", proxies), pair("puppet_ca_proxy_id", proxies),
			linked("puppet_class_ids", "puppetclasses", classes).sentAs("puppet_attributes"),
			linked("config_group_ids", "config_groups", configGroups).sentAs("puppet_attributes"),
			pair("environment_id", environments).sentAs("puppet_attributes"),
		)},
		{"httpproxy", "http_proxies", "http_proxy", nil, byName, "one", placed(
			name, attribute("url", "http://a.test", "http://b.test").staying(), texts("username"), texts("cacert").hidden(),
		)},
		{"image", fmt.Sprintf("compute_resources/%d/images", hypervisors[1]), "image",
			hclBody{"compute_resource_id": hypervisors[1]}, hclBody{"compute_resource_id": hypervisors[1], "name": "one"}, "other2/one", []attributeCase{
				name, texts("uuid").staying(), texts("username").staying(), flagged("user_data"),
				pair("operatingsystem_id", systems).staying(), pair("architecture_id", architectures).staying(),
			}},
		{"location", "locations", "location", nil, byName, "other1/one", []attributeCase{name, description, pair("parent_id", locations), inOrganizations, parametersCase()}},
		{"media", "media", "medium", nil, byName, "one", placed(
			name, attribute("path", "http://a.test/$arch", "http://b.test/$arch").staying(), attribute("os_family", "Debian", "Redhat"), inSystems,
		)},
		{"model", "models", "model", nil, byName, "one", []attributeCase{name, texts("info"), texts("vendor_class"), texts("hardware_model")}},
		{"operatingsystem", "operatingsystems", "operatingsystem", nil, hclBody{"name": "one", "major": "9", "minor": "1"}, "Some system", []attributeCase{
			name, attribute("major", "9", "10").staying(), attribute("minor", "1", "2"), attribute("description", "Some system", "Another"),
			attribute("family", "Suse", "Redhat").staying(), texts("release_name"), attribute("password_hash", "Base64", "SHA256").resetsTo("SHA512"),
			linked("architectures", "architectures", architectures).sentAs("architecture_ids"), linked("media", "media", media).sentAs("medium_ids"),
			linked("partitiontables", "ptables", tables).sentAs("ptable_ids"),
			linked("provisioning_templates", "provisioning_templates", templates).sentAs("provisioning_template_ids"), parametersCase(),
		}},
		{"organization", "organizations", "organization", nil, hclBody{"title": "other1/one"}, "other1/one", []attributeCase{
			name, description, pair("parent_id", organizations), inLocations, parametersCase(),
		}},
		{"parameter", fmt.Sprintf("domains/%d/parameters", domains[0]), "parameter",
			hclBody{"domain_id": domains[0]}, hclBody{"domain_id": domains[0], "name": "one"}, "domain/other1/one", parameterAttributes},
		{"partitiontable", "ptables", "ptable", nil, byName, "one", placed(
			name, description, texts("audit_comment").hidden().sentAs(""), texts("layout").staying(), attribute("os_family", "Debian", "Redhat"),
			flagged("snippet").hidden(), flagged("locked"), inSystems,
		)},
		{"provisioningtemplate", "provisioning_templates", "provisioning_template", nil, byName, "one", placed(
			name, description, texts("template").staying().bringing("audit_comment"), texts("audit_comment").hidden().sentAs(""),
			attribute("template_kind_id", 6, 7).staying(), flagged("locked"), inSystems,
			linked("hostgroup_ids", "template_combinations", groups).sentAs("template_combinations_attributes"),
		)},
		{"realm", "realms", "realm", nil, byName, "one", placed(
			name, attribute("realm_type", "FreeIPA", "Active Directory").staying(), pair("realm_proxy_id", proxies).staying(),
		)},
		{"smartproxy", "smart_proxies", "smart_proxy", nil, byName, "one", placed(name, attribute("url", "http://a.test", "http://b.test").staying())},
		{"subnet", "subnets", "subnet", nil, hclBody{"network": "192.0.2.0"}, "one", placed(
			name, description, attribute("gateway", "192.0.2.1", "192.0.2.2"),
			attribute("dns_primary", "192.0.2.3", "192.0.2.4"), attribute("dns_secondary", "192.0.2.5", "192.0.2.6"),
			attribute("ipam", "DHCP", "Internal DB").resetsTo("None"), attribute("from", "192.0.2.10", "192.0.2.11").staying(),
			attribute("to", "192.0.2.20", "192.0.2.21").removedWith("from"), attribute("boot_mode", "DHCP", "Static").resetsTo("DHCP"),
			attribute("vlanid", 7, 0), attribute("mtu", 1400, 9000).resetsTo(1500), attribute("nic_delay", 1, 2),
			pair("dhcp_id", proxies), pair("tftp_id", proxies), pair("httpboot_id", proxies), pair("template_id", proxies), pair("dns_id", proxies), pair("bmc_id", proxies),
			attribute("mask", "255.255.255.0", "255.255.255.128").staying(), attribute("network", "192.0.2.0", "192.0.2.128").staying(),
			linked("domain_ids", "domains", domains), parametersCase(),
		)},
		{"templateinput", fmt.Sprintf("templates/%d/template_inputs", templates[0]), "template_input",
			hclBody{"template_id": templates[0]}, hclBody{"template_id": templates[0], "name": "one"}, "other1/one", []attributeCase{
				name, description, attribute("input_type", "fact", "variable").staying(), texts("fact_name"), texts("variable_name").staying(),
				texts("puppet_class_name"), texts("puppet_parameter_name"), texts("default"), flagged("required"), flagged("hidden_value"),
				flagged("advanced").hidden(), attribute("value_type", "date", "search").hidden(), texts("resource_type").hidden(),
			}},
		{"user", "users", "user", nil, hclBody{"login": "one"}, "one", placed(
			texts("login").staying(), texts("firstname"), texts("lastname"), attribute("mail", "a@example.test", "b@example.test").staying(), description,
			attribute("locale", "de", "fr"), attribute("timezone", "Berlin", "Tokyo"), flagged("admin"), flagged("disabled"),
			pair("default_organization_id", organizations).shownAs("default_organization"), pair("default_location_id", locations).shownAs("default_location"),
			linked("role_ids", "roles", roles),
		)},
		{"usergroup", "usergroups", "usergroup", nil, hclBody{"name": "team1"}, "team1", []attributeCase{
			attribute("name", "team1", "team2").staying(), flagged("admin"),
			linked("user_ids", "users", users), linked("usergroup_ids", "usergroups", usergroups), linked("role_ids", "roles", roles),
		}},
	}
}
