package record

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/install"
	"terraform-provider-foreman/provider/internal/shared"
)

// Kind declares one type of record. Pass it to Declare.
type Kind struct {
	// Name follows "foreman_" in the type's name. Noun is for messages.
	Name, Noun  string
	Description string
	// Route and Wrapper are Foreman's names for the collection and for one record.
	Route, Wrapper string
	Permissions    Permissions
	// Plugin is empty for Foreman's own records. Without it the plan fails.
	Plugin foreman.PluginName
	// Root and Model are as in foreman.Collection.
	Root  foreman.Root
	Model string

	Fields []Field
	// FindBy lists the attributes that the data source searches by. An import takes the first. The default is "name".
	FindBy []string
	// NamedBy lists the attributes that make up a record's name. The default is "name".
	NamedBy []string
	// RecognizedBy lists more attributes that tell a rename from another record, for a kind that has no creation time.
	RecognizedBy []string
	// ImportKey is Foreman's key for the name in an import id, if no attribute has that name.
	ImportKey string
	// Owners are the kinds under which this one is nested. A record has exactly one owner.
	Owners []Owner
	// FromOwner lists keys of the owner that are added to a record when it is read.
	FromOwner []string

	// DataSourceOnly is for a kind that has no resource, and no route for a single record.
	DataSourceOnly bool
	// Taxonomies adds organization_ids and location_ids.
	Taxonomies bool
	// InOrganization is for a record that belongs to one organization, within which alone its name is unique. It adds organization_id.
	InOrganization bool
	// Unsearchable is for an index that ignores searches. Its rows are filtered here.
	Unsearchable bool
	// Lockable is for templates, which Foreman will not edit or delete while their attribute "locked" is true.
	Lockable bool

	// Validate rejects combinations of attributes. Any of them may be unknown.
	Validate func(config Values, diags *diag.Diagnostics)
	// ValidateNew is Validate for what only a new record must set, because one that exists may have it without its being configured.
	ValidateNew func(config Values, diags *diag.Diagnostics)
	// BeforeCreate adds to the body of a create what Foreman cannot work out itself.
	BeforeCreate func(body foreman.Record)
	// Complete adds to a record what Foreman returns only on other routes.
	Complete Completer
	// CompleteFor is Complete for single attributes.
	// Each runs only while a resource has that attribute, which imports and the data source lack.
	CompleteFor map[string]Completer
	// BeforeWrite adapts the body of a create or an update to this Foreman, or refuses it. For a create, current is nil.
	BeforeWrite func(ctx context.Context, client *foreman.Client, planned Values, current, body foreman.Record) error
	// Create replaces the POST to the collection.
	Create func(ctx context.Context, client *foreman.Client, body foreman.Record) (foreman.ID, error)
	// Delete replaces the DELETE of the record. It succeeds only if that is then gone.
	Delete func(ctx context.Context, client *foreman.Client, record foreman.Record) error
	// BeforeDelete refuses a deletion that would take more along, or prepares it.
	BeforeDelete func(ctx context.Context, client *foreman.Client, record foreman.Record) error
	// OnRead tells the installer of a record that a resource or a data source has read.
	OnRead func(catalog *install.CatalogPlans, current Values)
	// OnPlan tells the installer of a planned create or update. For a create, prior has only nulls.
	OnPlan func(catalog *install.CatalogPlans, prior, planned Values) error
	// CheckPlan asks Foreman about a planned create or update, to refuse it or to warn. Any value may be unknown.
	CheckPlan func(ctx context.Context, client *foreman.Client, config, planned Values, diags *diag.Diagnostics)
	// Unlink is nil if no link makes Foreman refuse to delete a record.
	Unlink *Unlink
}

// Completer adds to a record.
type Completer func(ctx context.Context, client *foreman.Client, record foreman.Record) error

// Owner is an attribute that holds the id of the record under which another is nested.
type Owner struct {
	Attribute string
	Kind      *Kind
	// Route replaces that of the owner's kind.
	Route string
}

// Unlink removes the links that make Foreman refuse to delete a record.
type Unlink struct {
	// Route is the collection of the linked records.
	Route string
	// Run returns restore even with an error. It is called if the record is not deleted after all.
	Run func(ctx context.Context, client *foreman.Client, record foreman.Record) (restore func() error, err error)
}

// Declare adds the defaults and the fields that follow from the rest of a declaration.
// It panics if the declaration refers to an attribute that it lacks.
func Declare(k Kind) *Kind {
	fields := []Field{Int("id", "Foreman's id of the "+k.Noun+".").ReadOnly()}
	for _, owner := range k.Owners {
		id := Reference(owner.Attribute, "The "+owner.Kind.Noun+" that it belongs to.").RequiresReplace()
		id.stateOnly = true
		if len(k.Owners) == 1 {
			id.Required()
		}
		fields = append(fields, id)
	}
	if k.InOrganization {
		fields = append(fields, organizationField())
	}
	for _, f := range k.Fields {
		fields = append(fields, f)
		if f.spec().mode == shared.WriteOnly {
			fields = append(fields, versionField(f.spec().name))
		}
	}
	if k.Taxonomies {
		fields = append(fields,
			Links("organization_ids", "organizations", "Its organizations. A new "+k.Noun+" that sets none gets the provider's `organization_id`."),
			Links("location_ids", "locations", "Its locations. A new "+k.Noun+" that sets none gets the provider's `location_id`."))
	}
	k.Fields = fields
	if k.FindBy == nil {
		k.FindBy = []string{"name"}
	}
	if k.NamedBy == nil {
		k.NamedBy = []string{"name"}
	}
	for _, name := range k.referencedAttributes() {
		if k.field(name) == nil {
			panic(fmt.Sprintf("the declaration of foreman_%s refers to the attribute %q, which it lacks", k.Name, name))
		}
	}
	return &k
}

func (k *Kind) referencedAttributes() []string {
	names := slices.Concat(k.FindBy, k.NamedBy, k.RecognizedBy)
	for _, f := range k.Fields {
		names = slices.Concat(names, f.spec().derivedFrom, f.spec().sentWith)
	}
	if k.Lockable {
		names = append(names, LockedAttribute)
	}
	return names
}

func (k *Kind) field(name string) Field {
	index := slices.IndexFunc(k.Fields, func(f Field) bool { return f.spec().name == name })
	if index < 0 {
		return nil
	}
	return k.Fields[index]
}

// collection is where the record with these values lives.
func (k *Kind) collection(v Values) foreman.Collection {
	own := foreman.Collection{Root: k.Root, Route: k.Route, Wrapper: k.Wrapper, Model: k.Model}
	if k.InOrganization {
		own.OrganizationID = v.ID(OrganizationAttribute)
	}
	for _, owner := range k.Owners {
		if id := v.ID(owner.Attribute); id != 0 {
			return own.Under(foreman.Collection{Root: owner.Kind.Root, Route: cmp.Or(owner.Route, owner.Kind.Route), Wrapper: owner.Kind.Wrapper}, id)
		}
	}
	return own
}

// label names a record in a message, as in `subnet "rack7"`.
func (k *Kind) label(v Values) string {
	for _, name := range []string{"title", "name", "login"} {
		if v.IsSet(name) {
			return fmt.Sprintf("%s %q", k.Noun, v.Text(name))
		}
	}
	for _, owner := range k.Owners {
		if id := v.ID(owner.Attribute); id != 0 {
			return fmt.Sprintf("a %s of %s %d", k.Noun, owner.Kind.Noun, id)
		}
	}
	return k.Noun
}

// attributeFor finds the attribute behind a key in one of Foreman's validation errors.
func (k *Kind) attributeFor(key string) (path.Path, bool) {
	for _, f := range k.Fields {
		if spec := f.spec(); spec.mode != shared.ReadOnly && (spec.apiKey == key || spec.apiKey == key+"_id") {
			return path.Root(spec.name), true
		}
	}
	return path.Empty(), false
}

// validateOwner requires exactly one of several possible owners.
func (k *Kind) validateOwner(config Values, diags *diag.Diagnostics) {
	var names []string
	given, anyUnknown := 0, false
	for _, owner := range k.Owners {
		names = append(names, owner.Attribute)
		anyUnknown = anyUnknown || !config[owner.Attribute].IsKnown()
		if config.IsSet(owner.Attribute) {
			given++
		}
	}
	if len(k.Owners) > 1 && (given > 1 || given == 0 && !anyUnknown) {
		diags.AddError("A "+k.Noun+" needs exactly one owner", "Set exactly one of "+strings.Join(names, ", ")+".")
	}
}
