package field

import (
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/shared"
)

// Parser rejects invalid text, and returns valid text in Foreman's spelling.
type Parser = func(string) (string, error)

// Custom declares an attribute that is not one member of the record. The resource plans and maps it itself.
func Custom[Record any](name string, attribute schema.Attribute) *Field[Record] {
	return &Field[Record]{Name: name, Schema: attribute, Type: attribute.GetType()}
}

func mapped[Record any](
	name string, mode shared.AttributeMode, attribute schema.Attribute, get func(*Record) attr.Value, set func(*Record, attr.Value),
) *Field[Record] {
	return &Field[Record]{Name: name, Mode: mode, Schema: attribute, Type: attribute.GetType(), get: get, set: set}
}

// Number declares an id or another positive number.
func Number[Record any, Value ~int64](name string, mode shared.AttributeMode, member func(*Record) *Value, description string) *Field[Record] {
	attribute := schema.Int64Attribute{
		Required: mode == shared.Required, Optional: mode.IsOptional(), Computed: mode.IsComputed(),
		MarkdownDescription: description, Validators: shared.ValidID(),
	}
	get := func(record *Record) attr.Value {
		if *member(record) == 0 {
			return types.Int64Null()
		}
		return types.Int64Value(int64(*member(record)))
	}
	set := func(record *Record, value attr.Value) {
		*member(record) = Value(shared.ValueAs[types.Int64](value).ValueInt64())
	}
	return mapped(name, mode, attribute, get, set)
}

// Bool declares a boolean.
func Bool[Record any](name string, mode shared.AttributeMode, member func(*Record) *bool, description string) *Field[Record] {
	attribute := schema.BoolAttribute{
		Required: mode == shared.Required, Optional: mode.IsOptional(), Computed: mode.IsComputed(), MarkdownDescription: description,
	}
	get := func(record *Record) attr.Value { return types.BoolValue(*member(record)) }
	set := func(record *Record, value attr.Value) {
		*member(record) = shared.ValueAs[types.Bool](value).ValueBool()
	}
	return mapped(name, mode, attribute, get, set)
}

// String declares text, which parse validates and normalises.
func String[Record any, Value ~string](name string, mode shared.AttributeMode, member func(*Record) *Value, parse Parser, description string) *Field[Record] {
	attribute := schema.StringAttribute{
		Required: mode == shared.Required, Optional: mode.IsOptional(), Computed: mode.IsComputed(),
		MarkdownDescription: description, Validators: append(shared.ParsedBy(shared.ParseText), shared.ParsedBy(parse)...),
	}
	get := func(record *Record) attr.Value { return shared.StringOrNull(string(*member(record))) }
	set := func(record *Record, value attr.Value) {
		text := shared.ValueAs[types.String](value).ValueString()
		if parsed, err := parse(text); err == nil {
			text = parsed
		}
		*member(record) = Value(text)
	}
	return mapped(name, mode, attribute, get, set)
}

// Derived declares read-only text that is computed from the record.
func Derived[Record any](name string, text func(*Record) string, description string) *Field[Record] {
	get := func(record *Record) attr.Value { return shared.StringOrNull(text(record)) }
	return mapped(name, shared.ReadOnly, schema.StringAttribute{Computed: true, MarkdownDescription: description}, get, func(*Record, attr.Value) {})
}

// Timestamp declares a read-only time in RFC 3339 form. The zero time is null.
func Timestamp[Record any](name string, member func(*Record) foreman.Time, description string) *Field[Record] {
	return Derived(name, func(record *Record) string {
		if member(record).IsZero() {
			return ""
		}
		return member(record).Format(time.RFC3339)
	}, description)
}

// IDSet declares a set of ids.
func IDSet[Record any](name string, mode shared.AttributeMode, member func(*Record) *foreman.MemberIDs, description string) *Field[Record] {
	attribute := schema.SetAttribute{
		Required: mode == shared.Required, Optional: mode.IsOptional(), Computed: mode.IsComputed(),
		MarkdownDescription: description, ElementType: types.Int64Type, Validators: shared.ValidIDs(),
	}
	get := func(record *Record) attr.Value { return IDSetValue(*member(record)) }
	set := func(record *Record, value attr.Value) {
		var ids foreman.MemberIDs
		for _, id := range shared.ValueAs[types.Set](value).Elements() {
			ids = append(ids, foreman.ID(shared.ValueAs[types.Int64](id).ValueInt64()))
		}
		slices.Sort(ids)
		*member(record) = ids
	}
	return mapped(name, mode, attribute, get, set)
}

// IDSetValue is null if there are no ids.
func IDSetValue(ids []foreman.ID) types.Set {
	if len(ids) == 0 {
		return types.SetNull(types.Int64Type)
	}
	elements := make([]attr.Value, len(ids))
	for i, id := range ids {
		elements[i] = types.Int64Value(int64(id))
	}
	return types.SetValueMust(types.Int64Type, elements)
}

// WordList declares a list of distinct words.
func WordList[Record any, List ~[]string](name string, mode shared.AttributeMode, member func(*Record) *List, description string) *Field[Record] {
	attribute := schema.ListAttribute{
		Required: mode == shared.Required, Optional: mode.IsOptional(), Computed: mode.IsComputed(),
		MarkdownDescription: description, ElementType: types.StringType,
		Validators: []validator.List{
			listvalidator.NoNullValues(), listvalidator.UniqueValues(), listvalidator.ValueStringsAre(shared.ParsedBy(shared.ParseWord)...),
		},
	}
	get := func(record *Record) attr.Value { return WordListValue(*member(record)) }
	set := func(record *Record, value attr.Value) {
		*member(record) = shared.Strings(shared.ValueAs[types.List](value).Elements())
	}
	return mapped(name, mode, attribute, get, set)
}

// WordListValue is null if there are no words.
func WordListValue(words []string) types.List {
	if len(words) == 0 {
		return types.ListNull(types.StringType)
	}
	elements := make([]attr.Value, len(words))
	for i, word := range words {
		elements[i] = types.StringValue(word)
	}
	return types.ListValueMust(types.StringType, elements)
}

// Password declares the write-only attribute name_wo, and name_wo_version as its Version. The password is not
// marked Sensitive: it never reaches a plan or a state, and the mark would spread to outputs of the host.
func Password[Record any](name string, parse Parser, description string) *Field[Record] {
	version := Custom[Record](name+"_wo_version", schema.Int64Attribute{
		Optional:            true,
		MarkdownDescription: "Required with `" + name + "_wo`. The password is sent once each time this changes. Removing both clears it.",
	})
	return Custom[Record](name+"_wo", schema.StringAttribute{
		Optional: true, WriteOnly: true, Validators: append(shared.ParsedBy(shared.ParseText), shared.ParsedBy(parse)...),
		MarkdownDescription: description + " It is never stored in state, and needs Terraform or OpenTofu 1.11.",
	}).VersionedBy(version)
}
