package catalog

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	lookupschema "github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-foreman/foreman"
)

// scalar is a field that holds one string, number or boolean.
type scalar[T primitive] struct {
	traits
	// fallback is what Foreman holds when nothing is declared. Nil stands for null.
	fallback *T
	// clean gives the spelling that is sent, and essence the part of it that counts.
	clean, essence func(T) T
	// masked gives what the state may hold of a value that only Foreman has.
	masked func(T) T
	// reader replaces reading key, for values that Foreman shows in some other way.
	reader func(record foreman.Record, declared T) (stored json.RawMessage, shown bool)
	// accompanies lists the attributes with whose changes this one is sent again.
	accompanies []string
	// remark is for a value that is about those changes, and is never sent alone.
	remark bool

	textRules   []validator.String
	numberRules []validator.Int64
}

func newScalar[T primitive](name, doc string) *scalar[T] {
	unchanged := func(value T) T { return value }
	return &scalar[T]{traits: traits{name: name, doc: doc, key: name}, clean: unchanged, essence: unchanged, masked: unchanged}
}

// text is trimmed, as Foreman trims it.
func text(name, doc string) *scalar[string] {
	return newScalar[string](name, doc).cleanedBy(strings.TrimSpace)
}

func number(name, doc string) *scalar[int64] { return newScalar[int64](name, doc) }

// flag is cleared with false, because null in such a column is a 500.
func flag(name, doc string) *scalar[bool] {
	f := newScalar[bool](name, doc)
	f.fallback = new(false)
	return f
}

// reference holds the id of another record.
func reference(name, doc string) *scalar[int64] {
	f := number(name, doc)
	f.numberRules = []validator.Int64{int64validator.AtLeast(1)}
	return f
}

func (f *scalar[T]) required() *scalar[T]             { f.mode = required; return f }
func (f *scalar[T]) filled() *scalar[T]               { f.mode = filled; return f }
func (f *scalar[T]) computed() *scalar[T]             { f.mode = computed; return f }
func (f *scalar[T]) as(key string) *scalar[T]         { f.key = key; return f }
func (f *scalar[T]) inside(key string) *scalar[T]     { f.within = key; return f }
func (f *scalar[T]) unshown() *scalar[T]              { f.neverShown = true; return f }
func (f *scalar[T]) filledByPeer() *scalar[T]         { f.peerFills = true; return f }
func (f *scalar[T]) cleanedBy(c func(T) T) *scalar[T] { f.clean = c; return f }

func (f *scalar[T]) follows(attributes ...string) *scalar[T] {
	f.derivedFrom = attributes
	return f
}

func (f *scalar[T]) sentWith(attributes ...string) *scalar[T] {
	f.accompanies = attributes
	return f
}

func (f *scalar[T]) readBy(reader func(foreman.Record, T) (json.RawMessage, bool)) *scalar[T] {
	f.reader = reader
	return f
}

// fixed marks a value that Foreman cannot change in place.
func (f *scalar[T]) fixed() *scalar[T] {
	f.replaces = true
	f.doc += " Changing it replaces the record."
	return f
}

// defaults gives the value to which leaving the attribute out again resets it. A
// filled attribute is not reset, but is created with this value.
func (f *scalar[T]) defaults(value T) *scalar[T] {
	f.fallback = &value
	f.doc += fmt.Sprintf(" Defaults to `%v`.", value)
	return f
}

func (f *scalar[T]) between(least, most int64) *scalar[T] {
	f.numberRules = append(f.numberRules, int64validator.Between(least, most))
	return f
}

func (f *scalar[T]) checkedBy(rule textRule) *scalar[T] {
	f.textRules = append(f.textRules, rule)
	return f
}

// shownIfPresent is for keys that only some records of a kind show.
func (f *scalar[T]) shownIfPresent() *scalar[T] {
	return f.readBy(func(record foreman.Record, _ T) (json.RawMessage, bool) {
		stored, shown := record[f.key]
		return stored, shown
	})
}

// readFrom is for a value that Foreman shows under another key than it takes.
func (f *scalar[T]) readFrom(key string) *scalar[T] {
	return f.readBy(func(record foreman.Record, _ T) (json.RawMessage, bool) { return record[key], true })
}

func (f *scalar[T]) valueType() tftypes.Type { return typeOf[T]() }

// addTo makes an optional attribute computed too, so that a plan may keep a value
// that the configuration does not mention. ModifyPlan leaves none unknown for that.
func (f *scalar[T]) addTo(s *schema.Schema) {
	isRequired, isOptional, isComputed := f.mode == required, f.mode == optional || f.mode == filled, f.mode != required && !f.local
	switch any(f).(type) {
	case *scalar[string]:
		rules := f.textRules
		if isRequired || f.mode == filled { // neither can be cleared
			rules = append([]validator.String{textRule(notBlank)}, rules...)
		}
		s.Attributes[f.name] = schema.StringAttribute{Required: isRequired, Optional: isOptional, Computed: isComputed, MarkdownDescription: f.doc, Validators: rules}
	case *scalar[int64]:
		s.Attributes[f.name] = schema.Int64Attribute{Required: isRequired, Optional: isOptional, Computed: isComputed, MarkdownDescription: f.doc, Validators: f.numberRules}
	default:
		s.Attributes[f.name] = schema.BoolAttribute{Required: isRequired, Optional: isOptional, Computed: isComputed, MarkdownDescription: f.doc}
	}
}

func (f *scalar[T]) lookupAttribute(argument bool) lookupschema.Attribute {
	isRequired := f.local && f.mode == required
	isOptional, isComputed, doc := argument && !isRequired, !f.local, firstSentence(f.doc)
	switch any(f).(type) {
	case *scalar[string]:
		return lookupschema.StringAttribute{Optional: isOptional, Computed: isComputed, MarkdownDescription: doc}
	case *scalar[int64]:
		attribute := lookupschema.Int64Attribute{Required: isRequired, Optional: isOptional, Computed: isComputed, MarkdownDescription: doc}
		if argument {
			attribute.Validators = []validator.Int64{int64validator.AtLeast(1)}
		}
		return attribute
	default:
		return lookupschema.BoolAttribute{Computed: true, MarkdownDescription: doc}
	}
}

// firstSentence is the part of a description that says what a value is. The rest
// says how to write it.
func firstSentence(doc string) string {
	first, _, _ := strings.Cut(doc, ". ")
	return strings.TrimSuffix(first, ".") + "."
}

// sent is what Foreman is to hold for a value. Nil stands for null.
func (f *scalar[T]) sent(value tftypes.Value) *T {
	if value.IsNull() {
		return f.fallback
	}
	cleaned := f.clean(native[T](value))
	if any(cleaned) == "" {
		return f.fallback
	}
	return &cleaned
}

func (f *scalar[T]) same(a, b tftypes.Value) bool {
	first, second := f.sent(a), f.sent(b)
	if first == nil || second == nil {
		return first == second
	}
	return f.essence(*first) == f.essence(*second)
}

// stored returns what the record holds, if it shows it.
func (f *scalar[T]) stored(record foreman.Record, declared tftypes.Value) (value tftypes.Value, shown bool) {
	raw, shown := record[f.key], record != nil && !f.local && !f.neverShown
	if shown && f.reader != nil {
		raw, shown = f.reader(record, native[T](declared))
	}
	return f.decode(raw), shown
}

// decode takes "" for null, and a number in quotes for a number.
func (f *scalar[T]) decode(raw json.RawMessage) tftypes.Value {
	var value T
	spelled := textOf(raw)
	if asText, is := any(&value).(*string); is {
		*asText = spelled
	} else if json.Unmarshal([]byte(spelled), &value) != nil {
		spelled = ""
	}
	if spelled == "" {
		return null(f.valueType())
	}
	return valueOf(value)
}

func (f *scalar[T]) read(record foreman.Record, declared tftypes.Value) tftypes.Value {
	stored, shown := f.stored(record, declared)
	if !shown || !declared.IsNull() && f.same(stored, declared) {
		return declared
	}
	if stored.IsNull() {
		return stored
	}
	return valueOf(f.masked(native[T](stored)))
}

func (f *scalar[T]) write(e *edit, prior, planned tftypes.Value) {
	if f.local || f.mode == computed {
		return
	}
	if !planned.IsKnown() {
		if e.current == nil && f.fallback != nil {
			e.put(&f.traits, encode(f.fallback))
		}
		return
	}
	stored, shown := f.stored(e.current, planned)
	changed := !prior.Equal(planned) && !f.remark
	switch {
	case changed && shown && !f.same(stored, planned):
		e.pending = append(e.pending, f.name)
	case changed && !shown:
		e.unseen = true
	case planned.IsNull() || !slices.ContainsFunc(f.accompanies, e.changes):
		return
	}
	e.put(&f.traits, encode(f.sent(planned)))
}

func (f *scalar[T]) upgrade(old foreman.Record) tftypes.Value {
	if string(old[f.name]) == "0" {
		return null(f.valueType())
	}
	return f.decode(old[f.name])
}
