package record

import (
	"strings"

	datasourceschema "github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/shared"
)

// Field is one attribute of a Kind. The constructors are in field_*.go.
type Field interface {
	spec() *fieldSpec
	valueType() tftypes.Type
	addTo(*schema.Schema)
	// dataSourceAttribute is the field in a data source, where it may be an argument.
	dataSourceAttribute(isArgument bool) datasourceschema.Attribute

	// equal reports whether two known values mean the same to Foreman.
	equal(a, b tftypes.Value) bool
	// read returns the part of a record that the declared value covers. It keeps the
	// declared spelling of an equal value. For null it returns all that the record has.
	read(record foreman.Record, declared tftypes.Value) tftypes.Value
	// write adds to an edit the part of a change that its record does not have yet.
	write(e *edit, prior, planned tftypes.Value)
	// upgrade reads the field from the state of terraform-coop/foreman.
	upgrade(old foreman.Record) tftypes.Value
}

// collectionField is a set, a map or a list whose undeclared members are left alone in Foreman.
type collectionField interface {
	Field
	// removed names the members of prior that planned lacks.
	removed(prior, planned tftypes.Value) []string
}

// validatedField has a check that the validators in its schema cannot express.
type validatedField interface {
	validate(config Values, diags *diag.Diagnostics)
}

// fieldSpec is what all types of Field have in common.
type fieldSpec struct {
	name, description string
	mode              shared.AttributeMode
	// apiKey is the name under which Foreman takes the value, inside the object parentKey if that is set.
	apiKey, parentKey string
	// stateOnly values are neither sent to Foreman nor read from it.
	stateOnly bool
	// notReturned values are sent, but Foreman's replies lack them.
	notReturned bool
	// requiresReplace is for the few values that Foreman cannot change in place.
	requiresReplace bool
	// derivedFrom lists the attributes whose change makes Foreman compute this one again.
	derivedFrom []string
	// keptIf, if set, reports whether Foreman keeps the value in spite of such a change.
	keptIf func(prior, planned Values) bool
	// sentWith lists the attributes with whose changes this one is sent again.
	sentWith []string
	// isBlock is for nested blocks, of which a plan must have as many as the configuration.
	isBlock bool
	// computedByOldProvider is set if terraform-coop/foreman stored the value even when it was not configured.
	computedByOldProvider bool
	// inherited is set if Foreman may have copied the value from another record.
	inherited bool
}

func (s *fieldSpec) spec() *fieldSpec { return s }

func nullOf(f Field) tftypes.Value { return shared.RawNull(f.valueType()) }

func isCollection(f Field) bool {
	_, is := f.(collectionField)
	return is
}

// firstSentence is the part of a description that says what a value is, which is all that a
// data source needs. The rest says how to configure it.
func firstSentence(description string) string {
	first, _, _ := strings.Cut(description, ". ")
	return strings.TrimSuffix(first, ".") + "."
}

// alternatives lists words as in "a, b or c", each between two quotes.
func alternatives(words []string, quote string) string {
	last := len(words) - 1
	if last == 0 {
		return quote + words[0] + quote
	}
	return quote + strings.Join(words[:last], quote+", "+quote) + quote + " or " + quote + words[last] + quote
}
