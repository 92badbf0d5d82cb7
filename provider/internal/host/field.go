package host

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/setvalidator"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/shared"
)

// whenUnset says what a host's field is when the configuration leaves it out.
type whenUnset int

const (
	// isEmpty fields belong to the configuration alone.
	isEmpty whenUnset = iota
	// IsFilled fields are filled in by Foreman, and again when they stop being declared.
	IsFilled
	// isKept fields are filled in by Foreman, and stay as they are when they stop being declared.
	isKept
	// IsReported fields cannot be declared.
	IsReported
)

// hostField declares one attribute of a host or of an interface: its schema, its
// plan, and its way to and from the client's record all follow from this.
type hostField[Record any] struct {
	Name, doc string
	Unset     whenUnset
	kind      attr.Type
	Get       func(*Record) attr.Value
	// set stores null as the zero value, and other values as Foreman spells them.
	set func(*Record, attr.Value)

	validators []validator.String
	// fallback is what an isFilled field returns to, if Foreman has no say in it.
	fallback attr.Value
	// domain is given for a name, which Foreman shows with its domain after it.
	domain func(*Record) string
}

func HostNumber[Record any, Number ~int64](name string, unset whenUnset, at func(*Record) *Number, doc string) hostField[Record] {
	return hostField[Record]{
		Name: name, doc: doc, Unset: unset, kind: types.Int64Type,
		Get: func(record *Record) attr.Value {
			if *at(record) == 0 {
				return types.Int64Null()
			}
			return types.Int64Value(int64(*at(record)))
		},
		set: func(record *Record, value attr.Value) { *at(record) = Number(ValueAs[types.Int64](value).ValueInt64()) },
	}
}

func hostFlag[Record any](name string, unset whenUnset, at func(*Record) *bool, doc string) hostField[Record] {
	return hostField[Record]{
		Name: name, doc: doc, Unset: unset, kind: types.BoolType,
		Get: func(record *Record) attr.Value { return types.BoolValue(*at(record)) },
		set: func(record *Record, value attr.Value) { *at(record) = ValueAs[types.Bool](value).ValueBool() },
	}
}

// HostText takes a parse that refuses bad text and gives good text Foreman's spelling.
func HostText[Record any, Text ~string](name string, unset whenUnset, at func(*Record) *Text, parse func(string) (string, error), doc string) hostField[Record] {
	return hostField[Record]{
		Name: name, doc: doc, Unset: unset, kind: types.StringType, validators: shared.ParsedBy(parse),
		Get: func(record *Record) attr.Value { return textOrNull(string(*at(record))) },
		set: func(record *Record, value attr.Value) {
			text := ValueAs[types.String](value).ValueString()
			if parsed, err := parse(text); err == nil {
				text = parsed
			}
			*at(record) = Text(text)
		},
	}
}

func hostMembers(name string, at func(*foreman.Host) *foreman.MemberIDs, doc string) hostField[foreman.Host] {
	return hostField[foreman.Host]{
		Name: name, doc: doc, Unset: IsFilled, kind: types.SetType{ElemType: types.Int64Type},
		Get: func(host *foreman.Host) attr.Value {
			var ids []attr.Value
			for _, id := range *at(host) {
				ids = append(ids, types.Int64Value(int64(id)))
			}
			if ids == nil {
				return types.SetNull(types.Int64Type)
			}
			return types.SetValueMust(types.Int64Type, ids)
		},
		set: func(host *foreman.Host, value attr.Value) {
			var ids foreman.MemberIDs
			for _, id := range ValueAs[types.Set](value).Elements() {
				ids = append(ids, foreman.ID(ValueAs[types.Int64](id).ValueInt64()))
			}
			slices.Sort(ids)
			*at(host) = ids
		},
	}
}

// HostDerived is a reported field that the record does not hold as such.
func HostDerived[Record any](name string, get func(*Record) string, doc string) hostField[Record] {
	return hostField[Record]{
		Name: name, doc: doc, Unset: IsReported, kind: types.StringType,
		Get: func(record *Record) attr.Value { return textOrNull(get(record)) },
		set: func(*Record, attr.Value) {},
	}
}

func (f hostField[Record]) orElse(fallback attr.Value) hostField[Record] {
	f.fallback = fallback
	return f
}

func (f hostField[Record]) inDomain(domain func(*Record) string) hostField[Record] {
	f.domain = domain
	return f
}

func (f hostField[Record]) Attribute() schema.Attribute {
	optional, computed := f.Unset != IsReported, f.Unset != isEmpty
	switch f.kind.(type) {
	case types.SetType:
		return schema.SetAttribute{
			Optional: optional, Computed: computed, MarkdownDescription: f.doc, ElementType: types.Int64Type,
			Validators: []validator.Set{setvalidator.NoNullValues(), setvalidator.ValueInt64sAre(shared.ValidID()...)},
		}
	case types.ListType:
		return schema.ListAttribute{
			Optional: optional, Computed: computed, MarkdownDescription: f.doc, ElementType: types.StringType,
			Validators: []validator.List{listvalidator.NoNullValues(), listvalidator.UniqueValues(), listvalidator.ValueStringsAre(f.validators...)},
		}
	}
	switch f.kind {
	case types.Int64Type:
		return schema.Int64Attribute{Optional: optional, Computed: computed, MarkdownDescription: f.doc, Validators: shared.ValidID()}
	case types.BoolType:
		return schema.BoolAttribute{Optional: optional, Computed: computed, MarkdownDescription: f.doc}
	}
	return schema.StringAttribute{Optional: optional, Computed: computed, MarkdownDescription: f.doc, Validators: f.validators}
}

// Holds reports whether the record has that value, however it is spelled.
func (f hostField[Record]) Holds(record *Record, value attr.Value) bool {
	if !shared.AllKnown(context.Background(), value) {
		return false
	}
	probe := *record
	f.set(&probe, value)
	stored, wanted := f.Get(record), f.Get(&probe)
	if f.domain != nil && stored.Equal(types.StringValue(ValueAs[types.String](wanted).ValueString()+"."+strings.ToLower(f.domain(record)))) {
		return true
	}
	return stored.Equal(wanted)
}

// same reports whether two values are known, and spellings of one thing.
func (f hostField[Record]) same(a, b attr.Value) bool {
	var record Record
	f.set(&record, a)
	return a != nil && b != nil && shared.AllKnown(context.Background(), a) && f.Holds(&record, b)
}

// Fields is the table of a record's fields.
type Fields[Record any] []hostField[Record]

func (fields Fields[Record]) Named(name string) hostField[Record] {
	return fields[slices.IndexFunc(fields, func(f hostField[Record]) bool { return f.Name == name })]
}

// differs reports whether a plan changes any of the named fields, or may.
func (fields Fields[Record]) differs(plan, state Values, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return !fields.Named(name).same(plan[name], state[name]) })
}

// Plan gives each field its configured value, else the one it has, unless that is to be reset.
// For a new record, state is nil.
func (fields Fields[Record]) Plan(plan, config, state Values, wasDeclared func(name string) bool) {
	for _, f := range fields {
		switch resets := f.Unset == IsFilled && wasDeclared(f.Name); {
		case config.declares(f.Name) && state.declares(f.Name) && f.domain == nil && f.same(config[f.Name], state[f.Name]):
			plan[f.Name] = state[f.Name]
		case config.declares(f.Name), f.Unset == isEmpty:
			plan[f.Name] = config[f.Name]
		case f.fallback != nil && (state == nil || resets):
			plan[f.Name] = f.fallback
		case state == nil || resets:
			plan[f.Name] = unknownOf(f.kind)
		default:
			plan[f.Name] = state[f.Name]
		}
	}
}

// Unsettle leaves those of the named fields that are not declared to the apply.
func (fields Fields[Record]) Unsettle(plan, config Values, names ...string) {
	for _, name := range names {
		if !config.declares(name) {
			plan[name] = unknownOf(fields.Named(name).kind)
		}
	}
}

// Overlay writes into a record what the plan changes, and leaves the rest as Foreman has it.
func (fields Fields[Record]) Overlay(record *Record, plan, config, state Values, wasDeclared func(name string) bool) {
	for _, f := range fields {
		switch {
		case config.declares(f.Name), f.Unset == isEmpty:
			if !f.same(plan[f.Name], state[f.Name]) && !f.Holds(record, plan[f.Name]) {
				f.set(record, plan[f.Name])
			}
		case f.Unset == IsFilled && wasDeclared(f.Name):
			f.set(record, f.fallback)
		}
	}
}

// Refresh brings values up to date, and keeps the spelling of those that still hold.
func (fields Fields[Record]) Refresh(values Values, record *Record) {
	for _, f := range fields {
		if f.Unset == IsReported || !values.declares(f.Name) || !f.Holds(record, values[f.Name]) {
			values[f.Name] = f.Get(record)
		}
	}
}

// settle fills in what a plan left unknown. It returns the fields that the plan
// changed and the record does not hold.
func (fields Fields[Record]) settle(plan, config, state Values, record *Record) (missed []hostField[Record]) {
	for _, f := range fields {
		switch {
		case plan[f.Name].IsUnknown():
			plan[f.Name] = f.Get(record)
		case !config.declares(f.Name) && f.Unset != isEmpty && f.fallback == nil:
		case !f.same(plan[f.Name], state[f.Name]) && !f.Holds(record, plan[f.Name]):
			missed = append(missed, f)
		}
	}
	return missed
}

// ValueAs gives null for a value that is absent.
func ValueAs[Value attr.Value](value attr.Value) Value {
	typed, _ := value.(Value)
	return typed
}

func textOrNull(text string) types.String {
	if text == "" {
		return types.StringNull()
	}
	return types.StringValue(text)
}

func unknownOf(kind attr.Type) attr.Value { return blankOf(kind, tftypes.UnknownValue) }
func nullOf(kind attr.Type) attr.Value    { return blankOf(kind, nil) }

func blankOf(kind attr.Type, blank any) attr.Value {
	ctx := context.Background()
	value, _ := kind.ValueFromTerraform(ctx, tftypes.NewValue(kind.TerraformType(ctx), blank)) // every type has both
	return value
}

func TrimmedText(text string) (string, error) { return strings.TrimSpace(text), nil }

func SingleWord(text string) (string, error) {
	if words := strings.Fields(strings.ReplaceAll(text, ",", " , ")); len(words) != 1 || words[0] != text {
		return "", fmt.Errorf("%q must be one word, with no space or comma", text)
	}
	return text, nil
}

// anyCaseOf accepts the choices in any letter case.
func anyCaseOf(choices ...string) func(string) (string, error) {
	return func(text string) (string, error) {
		if index := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, strings.TrimSpace(text)) }); index >= 0 {
			return choices[index], nil
		}
		return "", fmt.Errorf("%q is not one of %s", text, strings.Join(choices, ", "))
	}
}
