package shared

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// RawNull is the null of a protocol type.
func RawNull(valueType tftypes.Type) tftypes.Value { return tftypes.NewValue(valueType, nil) }

// RawUnknown is the unknown value of a protocol type.
func RawUnknown(valueType tftypes.Type) tftypes.Value {
	return tftypes.NewValue(valueType, tftypes.UnknownValue)
}

// RawIsSet is IsSet for a protocol value.
func RawIsSet(value tftypes.Value) bool { return value.IsKnown() && !value.IsNull() }

// NullOf is the null of a framework type.
func NullOf(valueType attr.Type) attr.Value { return fromRaw(valueType, RawNull) }

// UnknownOf is the unknown value of a framework type.
func UnknownOf(valueType attr.Type) attr.Value { return fromRaw(valueType, RawUnknown) }

func fromRaw(valueType attr.Type, raw func(tftypes.Type) tftypes.Value) attr.Value {
	ctx := context.Background()
	value, _ := valueType.ValueFromTerraform(ctx, raw(valueType.TerraformType(ctx))) // every type has a null and an unknown
	return value
}

// ValueAs returns a value as its concrete type. A nil value gives that type's null.
func ValueAs[Value attr.Value](value attr.Value) Value {
	typed, _ := value.(Value)
	return typed
}

// StringOrNull maps the empty string to null.
func StringOrNull(text string) types.String {
	if text == "" {
		return types.StringNull()
	}
	return types.StringValue(text)
}

// Strings returns the elements of a list or a set of strings. Null and unknown ones read as empty.
func Strings(elements []attr.Value) (texts []string) {
	for _, element := range elements {
		texts = append(texts, ValueAs[types.String](element).ValueString())
	}
	return texts
}

// AttributeTypesOf derives an object's attribute types from its schema.
func AttributeTypesOf[Attribute interface{ GetType() attr.Type }](attributes map[string]Attribute) map[string]attr.Type {
	attributeTypes := make(map[string]attr.Type, len(attributes))
	for name, attribute := range attributes {
		attributeTypes[name] = attribute.GetType()
	}
	return attributeTypes
}
