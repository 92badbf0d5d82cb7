// Package field declares the attributes of a host and of its interfaces, and derives their schema,
// their plan and their mapping to the client's structs from that one declaration.
//
// The declarations themselves are in the packages hostattr and nicattr.
package field

import (
	"context"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/shared"
)

// Field is one attribute of a host or an interface. Record is the client's struct for it.
// Fields are compared by address, and do not change after their declaration.
type Field[Record any] struct {
	Name   string
	Mode   shared.AttributeMode
	Schema schema.Attribute
	Type   attr.Type
	Flags  Flags

	// Plugin is the Foreman plugin without which the field is silently ignored.
	Plugin *Plugin
	// OnPrimary is the same value on the primary interface: see SharedWithPrimary and ReadFromPrimary.
	OnPrimary *Field[foreman.Interface]
	// Address is the address that this subnet allocates.
	Address *Field[Record]
	// Version is the attribute whose change sends this write-only value.
	Version *Field[Record]
	// InterfaceTypes are the only types of interface on which Foreman stores the field. Empty means all.
	InterfaceTypes []foreman.InterfaceType
	// ErrorKey is the field's key in Foreman's validation errors, if that is not its name with or without "_id".
	ErrorKey string
	// LegacyName is the field's name in a state of terraform-coop/foreman, if it had another.
	LegacyName string

	// get and set are nil for a Custom field.
	get func(*Record) attr.Value
	set func(*Record, attr.Value)

	defaultValue   attr.Value
	domain         func(*Record) string
	mismatchAdvice string
}

// Path is the path of a top-level attribute.
func (f *Field[Record]) Path() path.Path { return path.Root(f.Name) }

// Is reports whether the field has any of the flags.
func (f *Field[Record]) Is(flags Flags) bool { return f.Flags&flags != 0 }

// Get reads the field from a record. An empty string, list or id reads as null.
func (f *Field[Record]) Get(record *Record) attr.Value { return f.get(record) }

// Set writes a value to a record in Foreman's spelling. Null, unknown and nil write the zero value.
func (f *Field[Record]) Set(record *Record, value attr.Value) { f.set(record, value) }

// Matches reports whether a record has the value, in any spelling. An unknown value matches nothing.
func (f *Field[Record]) Matches(record *Record, value attr.Value) bool {
	if !shared.AllKnown(context.Background(), value) {
		return false
	}
	probe := *record
	f.set(&probe, value)
	stored, wanted := f.get(record), f.get(&probe)
	if f.domain != nil {
		fullName := shared.ValueAs[types.String](wanted).ValueString() + "." + strings.ToLower(f.domain(record))
		if stored.Equal(types.StringValue(fullName)) {
			return true
		}
	}
	return stored.Equal(wanted)
}

// equivalent reports whether two values are known, and differ at most in spelling.
func (f *Field[Record]) equivalent(a, b attr.Value) bool {
	if a == nil || b == nil || !shared.AllKnown(context.Background(), a) {
		return false
	}
	var record Record
	f.set(&record, a)
	return f.Matches(&record, b)
}

// Mismatch is a change that Foreman accepted, but does not show when the host is read back.
type Mismatch struct {
	Path path.Path
	// Actual is what was read back, and Advice the next step, if a particular one is known.
	Actual, Advice string
}

// Mismatch describes what a record has in place of the planned value. parent is the path of the field's object.
func (f *Field[Record]) Mismatch(parent path.Path, record *Record) Mismatch {
	return Mismatch{Path: parent.AtName(f.Name), Actual: f.get(record).String(), Advice: f.mismatchAdvice}
}
