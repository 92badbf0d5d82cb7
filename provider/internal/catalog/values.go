package catalog

import (
	"encoding/json"
	"maps"
	"math/big"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-foreman/foreman"
)

// values is a configuration, a plan or a state, by attribute.
type values map[string]tftypes.Value

// valuesOf returns a copy of the members of an object or a map.
func valuesOf(whole tftypes.Value) values {
	var members map[string]tftypes.Value
	_ = whole.As(&members) // null and unknown have none
	copied := values{}
	maps.Copy(copied, members)
	return copied
}

func (v values) id(name string) foreman.ID { return foreman.ID(native[int64](v[name])) }

// primitive is the Go type of a scalar attribute.
type primitive interface{ string | int64 | bool }

// native returns a scalar, or the zero value for null and unknown.
func native[T primitive](value tftypes.Value) (result T) {
	if !isSet(value) {
		return result
	}
	if whole, is := any(&result).(*int64); is {
		var number big.Float
		_ = value.As(&number) // the schema fixes the type
		*whole, _ = number.Int64()
		return result
	}
	_ = value.As(&result)
	return result
}

func typeOf[T primitive]() tftypes.Type {
	switch any(*new(T)).(type) {
	case string:
		return tftypes.String
	case bool:
		return tftypes.Bool
	default:
		return tftypes.Number
	}
}

func valueOf[T primitive](value T) tftypes.Value { return tftypes.NewValue(typeOf[T](), value) }

func elementsOf(collection tftypes.Value) (elements []tftypes.Value) {
	_ = collection.As(&elements) // null and unknown have none
	return elements
}

func null(valueType tftypes.Type) tftypes.Value { return tftypes.NewValue(valueType, nil) }

func unknown(valueType tftypes.Type) tftypes.Value {
	return tftypes.NewValue(valueType, tftypes.UnknownValue)
}

func isSet(value tftypes.Value) bool { return value.IsKnown() && !value.IsNull() }

// encode is for values that cannot fail to encode.
func encode[T any](value T) json.RawMessage {
	encoded, _ := json.Marshal(value)
	return encoded
}

// textOf returns a JSON string as it is, null as "", and anything else as JSON.
func textOf(value json.RawMessage) string { return foreman.Parameter{Value: value}.Text() }
