package catalog

import (
	"encoding/json"

	"terraform-provider-foreman/foreman"
)

// internalAuthSource is the id of Foreman's own list of accounts, which it creates first.
const internalAuthSource = 1

var (
	organization = taxonomy("organization", "An organization. Foreman gives a new one its default templates.",
		links("location_ids", "locations", "The locations that it is linked to."))
	location = taxonomy("location", "A location. Foreman gives a new one its default templates.",
		links("organization_ids", "organizations", "The organizations that it is linked to."))
)

func taxonomy(name, doc string, counterparts field) *kind {
	return declare(kind{
		name: name, noun: name, route: name + "s", wrapper: name,
		doc:    doc + " Other records join it through their own `" + name + "_ids`. Renaming it or moving it to another parent keeps its id and its hosts.",
		findBy: []string{"title", "name"},
		fields: []field{
			text("name", "Its own name, without those of its parents.").required(),
			titleInTree(),
			text("description", "A description."),
			reference("parent_id", "The parent "+name+"."),
			counterparts,
			parameters(),
		},
	})
}

// idInside reads an id that Foreman shows only as a nested record.
func idInside(key string) func(foreman.Record, int64) (json.RawMessage, bool) {
	return func(record foreman.Record, _ int64) (json.RawMessage, bool) {
		return foreman.Member[foreman.Record](record, key)["id"], true
	}
}

var user = declare(kind{
	name: "user", noun: "user", route: "users", wrapper: "user", taxonomies: true,
	doc:     "A Foreman account.",
	needs:   "Only an administrator can set `admin`, or give a role that the account itself lacks.",
	findBy:  []string{"login", "firstname", "lastname", "mail", "description"},
	namedBy: []string{"login"},
	fields: []field{
		text("login", "The name to log in with.").required(),
		secret("password_wo", "password", "The password, which an internal account needs."),
		reference("auth_source_id", "What checks the password. A new Foreman's internal source has the id 1.").filled().defaults(internalAuthSource),
		text("firstname", "The first name."),
		text("lastname", "The last name."),
		text("mail", "The mail address. Foreman does not let an internal account give its address up."),
		text("description", "A description."),
		text("locale", "The language, such as `de` or `pt_BR`."),
		text("timezone", "The time zone, such as `Berlin`."),
		flag("admin", "Whether the account may do everything."),
		flag("disabled", "Whether the account is barred from logging in."),
		reference("default_organization_id", "The organization that is selected after logging in.").readBy(idInside("default_organization")),
		reference("default_location_id", "The location that is selected after logging in.").readBy(idInside("default_location")),
		links("role_ids", "roles", "Its roles."),
	},
})

var usergroup = declare(kind{
	name: "usergroup", noun: "user group", route: "usergroups", wrapper: "usergroup",
	doc: "A group of Foreman accounts.",
	fields: []field{
		text("name", "The group's name.").required(),
		flag("admin", "Whether its members may do everything."),
		links("user_ids", "users", "The users in it."),
		links("usergroup_ids", "usergroups", "The groups in it."),
		links("role_ids", "roles", "The roles of its members."),
	},
})
