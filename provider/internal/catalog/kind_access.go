package catalog

import (
	"encoding/json"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/record"
)

// internalAuthSource is the id of Foreman's internal authentication source.
const internalAuthSource = 1

var location = taxonomy("location", "A location. Foreman gives a new one its default templates.",
	record.Links("organization_ids", "organizations", "The organizations that it is linked to."))

func taxonomy(name, doc string, counterparts record.Field) *record.Kind {
	return record.Declare(record.Kind{
		Name: name, Noun: name, Route: name + "s", Wrapper: name,
		Description: doc + " Other records join it through their own `" + name + "_ids`. " +
			"Renaming it or moving it to another parent keeps its id and its hosts.",
		FindBy: []string{"title", "name"},
		Fields: []record.Field{
			record.String("name", "Its own name, without those of its parents.").Required(),
			titleInTree(),
			record.LongString("description", "A description."),
			record.Reference("parent_id", "The parent "+name+"."),
			counterparts,
			record.Parameters(),
		},
	})
}

// idInside reads an id that Foreman returns only as a nested record.
func idInside(key string) record.Reader[int64] {
	return func(stored foreman.Record, _ int64) (json.RawMessage, bool) {
		return foreman.Member[foreman.Record](stored, key)["id"], true
	}
}

func personalName(name, doc string) record.Field {
	return record.ShortString(name, doc, 50).
		ValidatedBy(matching(`[\pL\pM\pN\s'_.()<>;=,-]+`, "Foreman allows only letters, digits, spaces and ' _ - . ( ) < > ; = , in a name"))
}

var user = record.Declare(record.Kind{
	Name: "user", Noun: "user", Route: "users", Wrapper: "user", Taxonomies: true,
	Description: "A Foreman account.",
	Permissions: record.Permissions{Note: "Only an administrator can set `admin`, or give a role that the account itself lacks."},
	FindBy:      []string{"login", "firstname", "lastname", "mail", "description"},
	NamedBy:     []string{"login"},
	Fields: []record.Field{
		record.ShortString("login", "The name to log in with.", 100).Required().
			ValidatedBy(matching(`[\pL\pM\pN_@.\\$#+-]+`, `Foreman allows only letters, digits and _ - @ . \ $ # + in a login`)),
		record.Secret("password_wo", "password", "The password, which an internal account needs."),
		record.Reference("auth_source_id", "The authentication source. In a new Foreman, the internal one has the id 1.").
			ComputedKeepOnRemove().Default(internalAuthSource),
		personalName("firstname", "The first name."),
		personalName("lastname", "The last name."),
		record.ShortString("mail", "The email address. Foreman does not let it be removed from an internal account.", 254).
			ValidatedBy(matching(`.+@[^@\s<>]+`, "write an address alone, such as ops@example.net")),
		record.LongString("description", "A description."),
		record.String("locale", "The language, such as `de` or `pt_BR`.").ValidatedBy(matching(`\w{2}([_-]\w{2})?`, "write a language such as de or pt_BR")),
		record.String("timezone", "The time zone, such as `Berlin`."),
		record.Bool("admin", "Whether the account is an administrator."),
		record.Bool("disabled", "Whether the account is disabled, so that it cannot log in."),
		record.Reference("default_organization_id", "The organization that is selected after logging in.").ReadBy(idInside("default_organization")),
		record.Reference("default_location_id", "The location that is selected after logging in.").ReadBy(idInside("default_location")),
		record.Links("role_ids", "roles", "Its roles."),
	},
	ValidateNew: func(config record.Values, diags *diag.Diagnostics) {
		if config["auth_source_id"].IsNull() || config.ID("auth_source_id") == internalAuthSource {
			require(config, diags, "an internal account", "password_wo")
		}
	},
})

var usergroup = record.Declare(record.Kind{
	Name: "usergroup", Noun: "user group", Route: "usergroups", Wrapper: "usergroup",
	Description: "A group of Foreman accounts.",
	Fields: []record.Field{
		record.String("name", "The group's name.").Required(),
		record.Bool("admin", "Whether its members are administrators."),
		record.Links("user_ids", "users", "The users in it."),
		record.Links("usergroup_ids", "usergroups", "The groups in it."),
		record.Links("role_ids", "roles", "The roles of its members."),
	},
})
