package field

import (
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/shared"
)

// Values are the attributes of a host or an interface in a configuration, a plan or a state.
// They are nil if there is no such object. A missing entry reads as null.
type Values[Record any] map[*Field[Record]]attr.Value

// Has reports whether an attribute is not null. It may be unknown.
func (v Values[Record]) Has(f *Field[Record]) bool { return v[f] != nil && !v[f].IsNull() }

// IsSet reports whether an attribute is neither null nor unknown.
func (v Values[Record]) IsSet(f *Field[Record]) bool { return v[f] != nil && shared.IsSet(v[f]) }

// IsUnknown reports whether an attribute is unknown as a whole.
func (v Values[Record]) IsUnknown(f *Field[Record]) bool { return v[f] != nil && v[f].IsUnknown() }

// HasUnknown reports whether any attribute is unknown as a whole.
func (v Values[Record]) HasUnknown() bool {
	for f := range v {
		if v.IsUnknown(f) {
			return true
		}
	}
	return false
}

// Text is empty for null and unknown.
func (v Values[Record]) Text(f *Field[Record]) string {
	return shared.ValueAs[types.String](v[f]).ValueString()
}

// Parsed is a string in Foreman's spelling. It is empty for null, unknown and invalid text.
func (v Values[Record]) Parsed(f *Field[Record], parse Parser) string {
	return shared.Validated(shared.ValueAs[types.String](v[f]), parse)
}

// Bool is false for null and unknown.
func (v Values[Record]) Bool(f *Field[Record]) bool {
	return shared.ValueAs[types.Bool](v[f]).ValueBool()
}

// ID is zero for null and unknown.
func (v Values[Record]) ID(f *Field[Record]) foreman.ID {
	return foreman.ID(shared.ValueAs[types.Int64](v[f]).ValueInt64())
}

// StringMap returns a copy of a map of strings. An unknown element reads as empty.
func (v Values[Record]) StringMap(f *Field[Record]) map[string]string {
	texts := map[string]string{}
	for key, value := range shared.ValueAs[types.Map](v[f]).Elements() {
		texts[key] = shared.ValueAs[types.String](value).ValueString()
	}
	return texts
}

// SetStringMap leaves a null map null if there are no entries.
func (v Values[Record]) SetStringMap(f *Field[Record], texts map[string]string) {
	if len(texts) == 0 && !v.Has(f) {
		return
	}
	elements := map[string]attr.Value{}
	for key, text := range texts {
		elements[key] = types.StringValue(text)
	}
	v[f] = types.MapValueMust(types.StringType, elements)
}

// PasswordToSend is nil unless the password's version has changed. An empty password clears it.
func (v Values[Record]) PasswordToSend(prior Values[Record], password *Field[Record]) *string {
	if !v.Changed(prior, password.Version) {
		return nil
	}
	return new(v.Text(password))
}

// Changed reports whether an attribute is not exactly what it was. Another spelling is a change.
func (v Values[Record]) Changed(prior Values[Record], f *Field[Record]) bool {
	return (v.Has(f) || prior.Has(f)) && (v[f] == nil || !v[f].Equal(prior[f]))
}

// MayDiffer reports whether any of the mapped fields means something else to Foreman than before,
// is unknown, or has no prior value to compare with.
func (v Values[Record]) MayDiffer(prior Values[Record], fields ...*Field[Record]) bool {
	return slices.ContainsFunc(fields, func(f *Field[Record]) bool { return !f.equivalent(v[f], prior[f]) })
}

// MarkUnknown plans those of the fields that the configuration does not set as unknown.
func (v Values[Record]) MarkUnknown(config Values[Record], fields ...*Field[Record]) {
	for _, f := range fields {
		if !config.Has(f) {
			v[f] = shared.UnknownOf(f.Type)
		}
	}
}

// Object converts the values to an object of the given type. Missing and write-only attributes are null.
func (v Values[Record]) Object(attributeTypes map[string]attr.Type) types.Object {
	attributes := make(map[string]attr.Value, len(attributeTypes))
	for f, value := range v {
		if attributeTypes[f.Name] != nil && !f.Schema.IsWriteOnly() {
			attributes[f.Name] = value
		}
	}
	for name, attributeType := range attributeTypes {
		if attributes[name] == nil {
			attributes[name] = shared.NullOf(attributeType)
		}
	}
	return types.ObjectValueMust(attributeTypes, attributes)
}
