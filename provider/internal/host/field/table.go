package field

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-foreman/provider/internal/shared"
)

// Table lists the attributes of one object. Package-level declarations fill it through Add,
// so no other package-level variable of the same package may read it.
type Table[Record any] []*Field[Record]

// Add appends a field and returns it, so that one statement both names it and puts it in the table.
func (t *Table[Record]) Add(f *Field[Record]) *Field[Record] {
	*t = append(*t, f)
	return f
}

// Where selects fields.
func (t Table[Record]) Where(keep func(*Field[Record]) bool) Table[Record] {
	return slices.DeleteFunc(slices.Clone(t), func(f *Field[Record]) bool { return !keep(f) })
}

// With selects the fields that have any of the flags.
func (t Table[Record]) With(flags Flags) Table[Record] {
	return t.Where(func(f *Field[Record]) bool { return f.Is(flags) })
}

// Mapped selects the fields that are read from the record: all but the Custom ones.
func (t Table[Record]) Mapped() Table[Record] {
	return t.Where(func(f *Field[Record]) bool { return f.get != nil })
}

// Subnets selects the fields that allocate an address.
func (t Table[Record]) Subnets() Table[Record] {
	return t.Where(func(f *Field[Record]) bool { return f.Address != nil })
}

// ForErrorKey finds the field behind a key of Foreman's validation errors, or returns nil.
func (t Table[Record]) ForErrorKey(key string) *Field[Record] {
	for _, f := range t {
		if key != "" && (f.ErrorKey == key || f.Name == key || f.Name == key+"_id") {
			return f
		}
	}
	return nil
}

// Names are the fields' names, for messages.
func (t Table[Record]) Names() []string {
	names := make([]string, len(t))
	for i, f := range t {
		names[i] = f.Name
	}
	return names
}

// Attributes are the fields' resource schema.
func (t Table[Record]) Attributes() map[string]schema.Attribute {
	attributes := make(map[string]schema.Attribute, len(t))
	for _, f := range t {
		attributes[f.Name] = f.Schema
	}
	return attributes
}

// Types are the attribute types of the object.
func (t Table[Record]) Types() map[string]attr.Type {
	attributeTypes := make(map[string]attr.Type, len(t))
	for _, f := range t {
		attributeTypes[f.Name] = f.Type
	}
	return attributeTypes
}

// FromObject reads the table's fields from an object. Every attribute of an unknown object is unknown.
func (t Table[Record]) FromObject(object types.Object) Values[Record] {
	values, attributes := make(Values[Record], len(t)), object.Attributes()
	for _, f := range t {
		if object.IsUnknown() {
			values[f] = shared.UnknownOf(f.Type)
		} else if value, found := attributes[f.Name]; found {
			values[f] = value
		}
	}
	return values
}

// Decode reads a configuration, a plan or a state. It returns nil for a null one.
func (t Table[Record]) Decode(ctx context.Context, raw tftypes.Value, diags *diag.Diagnostics) Values[Record] {
	if raw.IsNull() {
		return nil
	}
	value, err := types.ObjectType{AttrTypes: t.Types()}.ValueFromTerraform(ctx, raw)
	if err != nil {
		diags.AddError("Cannot read the host's attributes", shared.Sentence(err.Error())+reportBug)
	}
	return t.FromObject(shared.ValueAs[types.Object](value))
}

// Encode writes a plan or a state.
func (t Table[Record]) Encode(ctx context.Context, values Values[Record], diags *diag.Diagnostics) tftypes.Value {
	raw, err := values.Object(t.Types()).ToTerraformValue(ctx)
	if err != nil {
		diags.AddError("Cannot store the host's attributes", shared.Sentence(err.Error())+reportBug)
	}
	return raw
}

const reportBug = " This is a bug in the provider. Please report it."
