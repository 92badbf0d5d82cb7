package record

import (
	"encoding/json"
	"slices"

	datasourceschema "github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/shared"
)

// Scalar is a Field that holds one string, number or boolean. It is shared.Optional unless
// one of its options, which are in field_scalar_options.go, says otherwise.
type Scalar[T Primitive] struct {
	fieldSpec
	// defaultValue is what Foreman stores when nothing is configured. Nil stands for null.
	defaultValue *T
	// normalize returns the spelling that is sent.
	normalize func(T) T
	// comparisonKey returns the part of a normalized value that counts in a comparison.
	comparisonKey func(T) T
	// redact hides the secret part of a value from Foreman before it goes into the state.
	redact func(T) T
	reader Reader[T]
	// neverSentAlone is for a value that only describes the changes of sentWith.
	neverSentAlone bool
	sentAsList     bool
	// secretTwin is the write-only attribute that can give the value instead.
	secretTwin string

	stringValidators []validator.String
	intValidators    []validator.Int64
}

// Reader finds a value that Foreman does not return under its API key. It returns
// false if the record does not have the value, which then stays as it was declared.
type Reader[T Primitive] func(record foreman.Record, declared T) (stored json.RawMessage, returned bool)

func newScalar[T Primitive](name, description string) *Scalar[T] {
	unchanged := func(value T) T { return value }
	return &Scalar[T]{
		fieldSpec: fieldSpec{name: name, description: description, apiKey: name},
		normalize: unchanged, comparisonKey: unchanged, redact: unchanged,
	}
}

// Int is a whole number.
func Int(name, description string) *Scalar[int64] { return newScalar[int64](name, description) }

// Reference is the id of another record.
func Reference(name, description string) *Scalar[int64] {
	f := Int(name, description)
	f.intValidators = shared.ValidID()
	return f
}

// Bool is cleared by sending false, because Foreman answers null with a 500.
func Bool(name, description string) *Scalar[bool] {
	f := newScalar[bool](name, description)
	f.defaultValue = new(false)
	return f
}

func (f *Scalar[T]) valueType() tftypes.Type { return typeOf[T]() }

// addTo makes an optional attribute computed too, so that a plan may keep a value that
// the configuration does not mention. ModifyPlan never leaves such an attribute unknown.
func (f *Scalar[T]) addTo(s *schema.Schema) {
	required, optional := f.mode == shared.Required, f.mode.IsOptional()
	computed := !required && !f.stateOnly
	switch any(f).(type) {
	case *Scalar[string]:
		validators := f.stringValidators
		if required || f.mode == shared.ComputedKeepOnRemove { // neither can be cleared
			validators = append(shared.ParsedBy(shared.ParseNotBlank), validators...)
		}
		s.Attributes[f.name] = schema.StringAttribute{
			Required: required, Optional: optional, Computed: computed, MarkdownDescription: f.description, Validators: validators,
		}
	case *Scalar[int64]:
		s.Attributes[f.name] = schema.Int64Attribute{
			Required: required, Optional: optional, Computed: computed, MarkdownDescription: f.description, Validators: f.intValidators,
		}
	default:
		s.Attributes[f.name] = schema.BoolAttribute{Required: required, Optional: optional, Computed: computed, MarkdownDescription: f.description}
	}
}

func (f *Scalar[T]) dataSourceAttribute(isArgument bool) datasourceschema.Attribute {
	required := f.stateOnly && f.mode == shared.Required
	optional, computed := isArgument && !required, !f.stateOnly
	description := firstSentence(f.description)
	switch any(f).(type) {
	case *Scalar[string]:
		return datasourceschema.StringAttribute{Optional: optional, Computed: computed, MarkdownDescription: description}
	case *Scalar[int64]:
		attribute := datasourceschema.Int64Attribute{Required: required, Optional: optional, Computed: computed, MarkdownDescription: description}
		if isArgument {
			attribute.Validators = shared.ValidID()
		}
		return attribute
	default:
		return datasourceschema.BoolAttribute{Computed: true, MarkdownDescription: description}
	}
}

// toAPI returns what Foreman should store for a value. Nil stands for null.
func (f *Scalar[T]) toAPI(value tftypes.Value) *T {
	if value.IsNull() {
		return f.defaultValue
	}
	normalized := f.normalize(goValue[T](value))
	if any(normalized) == "" {
		return f.defaultValue
	}
	return &normalized
}

// fromAPI returns what the record stores, and whether Foreman returned it.
func (f *Scalar[T]) fromAPI(record foreman.Record, declared tftypes.Value) (value tftypes.Value, returned bool) {
	raw := record[f.apiKey]
	returned = record != nil && !f.stateOnly && !f.notReturned
	if returned && f.reader != nil {
		raw, returned = f.reader(record, goValue[T](declared))
	}
	return f.decode(raw), returned
}

// decode reads "" as null, and a quoted number as a number.
func (f *Scalar[T]) decode(raw json.RawMessage) tftypes.Value {
	var value T
	text := JSONText(raw)
	if text == "" {
		return nullOf(f)
	}
	if asString, is := any(&value).(*string); is {
		*asString = text
	} else if err := json.Unmarshal([]byte(text), &value); err != nil {
		return nullOf(f)
	}
	return valueOf(value)
}

func (f *Scalar[T]) equal(a, b tftypes.Value) bool {
	first, second := f.toAPI(a), f.toAPI(b)
	if first == nil || second == nil {
		return first == second
	}
	return f.comparisonKey(*first) == f.comparisonKey(*second)
}

func (f *Scalar[T]) read(record foreman.Record, declared tftypes.Value) tftypes.Value {
	stored, returned := f.fromAPI(record, declared)
	if !returned || !declared.IsNull() && f.equal(stored, declared) {
		return declared
	}
	if stored.IsNull() {
		return stored
	}
	return valueOf(f.redact(goValue[T](stored)))
}

func (f *Scalar[T]) write(e *edit, prior, planned tftypes.Value) {
	if f.stateOnly || f.mode == shared.ReadOnly || f.secretTwin != "" && e.config.IsSet(f.secretTwin) {
		return
	}
	if !planned.IsKnown() {
		if e.current == nil && f.defaultValue != nil {
			e.put(f.spec(), ToJSON(f.defaultValue))
		}
		return
	}
	stored, returned := f.fromAPI(e.current, planned)
	changed := !prior.Equal(planned) && !f.neverSentAlone
	switch {
	case changed && returned && !f.equal(stored, planned):
		e.differences = append(e.differences, f.name)
	case changed && !returned:
		e.unverifiable = true
	case planned.IsNull() || !slices.ContainsFunc(f.sentWith, e.changes):
		return
	}
	if f.sentAsList {
		e.put(f.spec(), ToJSON([]*T{f.toAPI(planned)}))
		return
	}
	e.put(f.spec(), ToJSON(f.toAPI(planned)))
}

func (f *Scalar[T]) upgrade(old foreman.Record) tftypes.Value {
	if string(old[f.name]) == "0" {
		return nullOf(f)
	}
	return f.decode(old[f.name])
}
