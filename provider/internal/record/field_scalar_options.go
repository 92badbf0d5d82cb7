package record

import (
	"encoding/json"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/shared"
)

// Required sets the mode shared.Required.
func (f *Scalar[T]) Required() *Scalar[T] {
	f.mode = shared.Required
	return f
}

// ComputedKeepOnRemove sets the mode shared.ComputedKeepOnRemove.
func (f *Scalar[T]) ComputedKeepOnRemove() *Scalar[T] {
	f.mode = shared.ComputedKeepOnRemove
	return f
}

// ReadOnly sets the mode shared.ReadOnly.
func (f *Scalar[T]) ReadOnly() *Scalar[T] {
	f.mode = shared.ReadOnly
	return f
}

// Default is the value that is sent when an optional attribute is removed from the
// configuration. For ComputedKeepOnRemove, it is the value of a new record.
func (f *Scalar[T]) Default(value T) *Scalar[T] {
	f.defaultValue = &value
	f.description += fmt.Sprintf(" Defaults to `%v`.", value)
	return f
}

// DerivedFrom makes a computed value unknown in a plan that changes one of the attributes.
func (f *Scalar[T]) DerivedFrom(attributes ...string) *Scalar[T] {
	f.derivedFrom = attributes
	return f
}

// KeptIf limits DerivedFrom to the plans for which kept is false.
func (f *Scalar[T]) KeptIf(kept func(prior, planned Values) bool) *Scalar[T] {
	f.keptIf = kept
	return f
}

// RequiresReplace is for a value that Foreman cannot change in place.
func (f *Scalar[T]) RequiresReplace() *Scalar[T] {
	f.requiresReplace = true
	f.description += " Changing it replaces the record."
	return f
}

// ComputedByOldProvider is for a value that terraform-coop/foreman stored even when it was not configured.
func (f *Scalar[T]) ComputedByOldProvider() *Scalar[T] {
	f.computedByOldProvider = true
	return f
}

// Inherited is for a value that Foreman may have copied from another record. Leaving it out after an import does not clear it.
func (f *Scalar[T]) Inherited() *Scalar[T] {
	f.inherited = true
	return f.ComputedByOldProvider()
}

// Between limits a number.
func (f *Scalar[T]) Between(least, most int64) *Scalar[T] {
	f.intValidators = append(f.intValidators, int64validator.Between(least, most))
	return f
}

// ValidatedBy rejects the strings for which parse returns an error.
func (f *Scalar[T]) ValidatedBy(parse func(string) (string, error)) *Scalar[T] {
	f.stringValidators = append(f.stringValidators, shared.ParsedBy(parse)...)
	return f
}

// NormalizedBy gives the spelling that Foreman stores. Values with the same normal form are equal.
func (f *Scalar[T]) NormalizedBy(normalize func(T) T) *Scalar[T] {
	f.normalize = normalize
	return f
}

// APIKey gives Foreman's name for the value, if that is not the attribute's name.
func (f *Scalar[T]) APIKey(key string) *Scalar[T] {
	f.apiKey = key
	return f
}

// SentInside nests the value in an object of the request body.
func (f *Scalar[T]) SentInside(key string) *Scalar[T] {
	f.parentKey = key
	return f
}

// SentAsList is for a value that Foreman takes only as a list of one.
func (f *Scalar[T]) SentAsList() *Scalar[T] {
	f.sentAsList = true
	return f
}

// SentWith also sends the value whenever one of the attributes changes.
func (f *Scalar[T]) SentWith(attributes ...string) *Scalar[T] {
	f.sentWith = attributes
	return f
}

// SentOnlyWith is SentWith for a value whose own change sends nothing, such as an audit comment.
func (f *Scalar[T]) SentOnlyWith(attributes ...string) *Scalar[T] {
	f.neverSentAlone = true
	return f.SentWith(attributes...)
}

// NotReturned is for a value that Foreman accepts but never returns.
func (f *Scalar[T]) NotReturned() *Scalar[T] {
	f.notReturned = true
	return f
}

// OrSecret is for a value that a Secret can give instead, although Foreman returns it.
func (f *Scalar[T]) OrSecret(attribute string) *Scalar[T] {
	f.secretTwin = attribute
	return f
}

// ReadBy replaces reading the API key.
func (f *Scalar[T]) ReadBy(reader Reader[T]) *Scalar[T] {
	f.reader = reader
	return f
}

// ReadIfPresent is for a key that Foreman returns for only some records of a kind.
func (f *Scalar[T]) ReadIfPresent() *Scalar[T] {
	return f.ReadBy(func(record foreman.Record, _ T) (json.RawMessage, bool) {
		stored, returned := record[f.apiKey]
		return stored, returned
	})
}

// ReadFrom is for a value that Foreman returns under another key than it accepts.
func (f *Scalar[T]) ReadFrom(key string) *Scalar[T] {
	return f.ReadBy(func(record foreman.Record, _ T) (json.RawMessage, bool) { return record[key], true })
}
