package catalog

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-foreman/foreman"
)

// kind declares one type of record.
type kind struct {
	// name follows "foreman_" in the type's name. noun is for messages.
	name, noun string
	doc        string
	// route and wrapper are Foreman's names for the collection and for one record.
	route, wrapper string
	// permissions ends the names of the four permissions, if that is not route.
	permissions string
	// needs says in a sentence what further permissions some attributes take.
	needs string
	// viewWith and writeWith replace the four, for a kind that has none of its own.
	viewWith, writeWith string

	fields []field
	// findBy lists the attributes that a look-up takes. An import takes the first.
	findBy []string
	// namedBy lists the attributes that make up a record's name, if that is more or other than "name".
	namedBy []string
	// recognizedBy lists further attributes that tell a rename from another record, for a kind that shows no creation time.
	recognizedBy []string
	// importKey is Foreman's key for the name in an import id, if no attribute holds one.
	importKey string
	// owners are the records under one of which this one lives.
	owners []owner

	lookupOnly bool // there is no resource
	taxonomies bool // it belongs to organizations and locations
	// unsearchable is for an index that ignores searches, so that its rows are sifted here.
	unsearchable bool
	// lockable is for templates, which refuse edits and deletion while they are locked.
	lockable bool

	// check refuses combinations of attributes. Any of them may be unknown.
	check func(config values, diags *diag.Diagnostics)
	// complete adds to the body of a create what Foreman cannot work out itself.
	complete func(body foreman.Record)
	// detach removes the links that make Foreman refuse to delete a record.
	detach func(context.Context, *foreman.Client, foreman.Record) (restore func() error, err error)
}

// owner is an attribute that holds the id of the record above.
type owner struct {
	attribute string
	kind      *kind
	// route replaces that of the owner's kind.
	route string
}

// declare adds the fields that follow from the rest of a declaration.
func declare(k kind) *kind {
	fields := []field{number("id", "Foreman's number for the "+k.noun+".").computed()}
	for _, o := range k.owners {
		id := reference(o.attribute, "The "+o.kind.noun+" that it belongs to.").fixed()
		if id.local = true; len(k.owners) == 1 {
			id.required()
		}
		fields = append(fields, id)
	}
	for _, f := range k.fields {
		if fields = append(fields, f); f.about().mode == writeOnly {
			fields = append(fields, versionOf(f.about().name))
		}
	}
	if k.taxonomies {
		fields = append(fields,
			links("organization_ids", "organizations", "Its organizations. A new "+k.noun+" that names none gets the provider's `organization_id`."),
			links("location_ids", "locations", "Its locations. A new "+k.noun+" that names none gets the provider's `location_id`."))
	}
	k.fields = fields
	if k.findBy == nil {
		k.findBy = []string{"name"}
	}
	if k.namedBy == nil {
		k.namedBy = []string{"name"}
	}
	return &k
}

func (k *kind) field(name string) field {
	index := slices.IndexFunc(k.fields, func(f field) bool { return f.about().name == name })
	if index < 0 {
		return nil
	}
	return k.fields[index]
}

// collection is where the record with these values lives.
func (k *kind) collection(v values) foreman.Collection {
	own := foreman.Collection{Route: k.route, Wrapper: k.wrapper}
	for _, o := range k.owners {
		if id := v.id(o.attribute); id != 0 {
			return own.Under(foreman.Collection{Route: cmp.Or(o.route, o.kind.route), Wrapper: o.kind.wrapper}, id)
		}
	}
	return own
}

// label names a record in a message, as in `subnet "rack7"`.
func (k *kind) label(v values) string {
	for _, name := range []string{"title", "name", "login"} {
		if value, has := v[name]; has && isSet(value) {
			return fmt.Sprintf("%s %q", k.noun, native[string](value))
		}
	}
	for _, o := range k.owners {
		if id := v.id(o.attribute); id != 0 {
			return fmt.Sprintf("a %s of %s %d", k.noun, o.kind.noun, id)
		}
	}
	return k.noun
}

// locate finds the attribute behind a key in one of Foreman's validation errors.
func (k *kind) locate(key string) (path.Path, bool) {
	for _, f := range k.fields {
		if t := f.about(); t.mode != computed && (t.key == key || t.key == key+"_id") {
			return path.Root(t.name), true
		}
	}
	return path.Empty(), false
}

// validateOwner wants exactly one of several possible owners.
func (k *kind) validateOwner(config values, diags *diag.Diagnostics) {
	var names []string
	given, undecided := 0, false
	for _, o := range k.owners {
		names = append(names, o.attribute)
		undecided = undecided || !config[o.attribute].IsKnown()
		if isSet(config[o.attribute]) {
			given++
		}
	}
	if len(k.owners) > 1 && (given > 1 || given == 0 && !undecided) {
		diags.AddError("A "+k.noun+" belongs to one record", "Set exactly one of "+strings.Join(names, ", ")+".")
	}
}

func (k *kind) viewPermission() string {
	return cmp.Or(k.viewWith, "view_"+cmp.Or(k.permissions, k.route))
}

// permissionsDoc lists the permissions of the resource.
func (k *kind) permissionsDoc() string {
	suffix := cmp.Or(k.permissions, k.route)
	names := []string{k.viewPermission(), "create_" + suffix, "edit_" + suffix, "destroy_" + suffix}
	if k.writeWith != "" {
		names = []string{k.viewPermission(), k.writeWith}
	}
	doc := "Foreman permissions: `" + strings.Join(names, "`, `") + "`."
	if k.field("parameters") != nil {
		doc += " `parameters` needs `view_params`, `create_params`, `edit_params` and `destroy_params`."
	}
	if k.taxonomies {
		doc += " Giving it an organization or a location needs `assign_organizations` or `assign_locations`."
	}
	if k.lockable {
		doc += " `locked` needs `lock_" + suffix + "`."
	}
	return strings.TrimSpace(doc + " " + k.needs)
}

// unset returns a null for every attribute.
func (k *kind) unset() values {
	all := values{}
	for _, f := range k.fields {
		all[f.about().name] = null(f.valueType())
	}
	return all
}

// object is the inverse of valuesOf.
func object(objectType tftypes.Type, v values) tftypes.Value {
	return tftypes.NewValue(objectType, map[string]tftypes.Value(v))
}
