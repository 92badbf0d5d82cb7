package live

import (
	"cmp"
	"slices"

	"terraform-provider-foreman/lab/seed"
)

// collection is a top-level route whose records have names that are unique in the whole server.
type collection struct {
	route, wrapper string
	// plugin is empty for Foreman's own. versioned is set if the route is only under /api/v2.
	plugin    string
	versioned bool
	// key holds the name, if "name" does not. unique lists the other fields that no two records share.
	key    string
	unique []string
	// placed records belong to organizations and locations. A tree's records have titles such as parent/child.
	placed, tree bool
	// stock is a name that every Foreman has, and so gets no tag.
	stock string
	// release is the edit after which Foreman agrees to delete a record.
	release seed.Fields
}

const hosts = "hosts"

// collections is in an order in which the records can be deleted.
var collections = []collection{
	{route: hosts, wrapper: "host", release: seed.Fields{"managed": false, "compute_resource_id": nil}},
	{route: "discovery_rules", wrapper: "discovery_rule", plugin: "foreman_discovery", versioned: true, placed: true},
	{route: "webhooks", wrapper: "webhook", plugin: "foreman_webhooks"},
	{route: "webhook_templates", wrapper: "webhook_template", plugin: "foreman_webhooks", placed: true, release: seed.Fields{"locked": false}},
	{route: "job_templates", wrapper: "job_template", plugin: "foreman_remote_execution", placed: true, release: seed.Fields{"locked": false}},
	{route: "hostgroups", wrapper: "hostgroup", placed: true, tree: true},
	{route: "compute_profiles", wrapper: "compute_profile"},
	{route: "compute_resources", wrapper: "compute_resource", placed: true},
	{route: "operatingsystems", wrapper: "operatingsystem", unique: []string{"description"}},
	{
		route: "provisioning_templates", wrapper: "provisioning_template", placed: true,
		stock: "Linux host_init_config default", release: seed.Fields{"locked": false},
	},
	{route: "ptables", wrapper: "ptable", placed: true, release: seed.Fields{"locked": false}},
	{route: "media", wrapper: "medium", unique: []string{"path"}, placed: true},
	{route: "architectures", wrapper: "architecture", stock: "x86_64"},
	{route: "models", wrapper: "model"},
	{route: "subnets", wrapper: "subnet", placed: true, release: seed.Fields{"domain_ids": []int{}}},
	{route: "domains", wrapper: "domain", unique: []string{"fullname"}, placed: true},
	{route: "realms", wrapper: "realm", placed: true},
	{route: "smart_proxies", wrapper: "smart_proxy", placed: true},
	{route: "http_proxies", wrapper: "http_proxy", placed: true},
	{route: "common_parameters", wrapper: "common_parameter"},
	{route: "usergroups", wrapper: "usergroup"},
	{route: "users", wrapper: "user", key: "login", placed: true},
	{route: "roles", wrapper: "role", placed: true},
	{route: "locations", wrapper: "location", placed: true, tree: true},
	{route: "organizations", wrapper: "organization", placed: true, tree: true},
}

func collectionAt(route string) (collection, bool) {
	index := slices.IndexFunc(collections, func(c collection) bool { return c.route == route })
	if index < 0 {
		return collection{}, false
	}
	return collections[index], true
}

func (c collection) path() string {
	if c.versioned {
		return "/api/v2/" + c.route
	}
	return "/api/" + c.route
}

func (c collection) nameField() string { return cmp.Or(c.key, "name") }

// containing is a search for the records that have a tag.
func (c collection) containing(tag string) string { return c.nameField() + ` ~ "` + tag + `"` }
