package record

import (
	"encoding/json"
	"maps"
	"math/big"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/shared"
)

// Values is a configuration, a plan or a state, by attribute name.
type Values map[string]tftypes.Value

// valuesOf returns a copy of the members of an object or a map.
func valuesOf(whole tftypes.Value) Values {
	var members map[string]tftypes.Value
	_ = whole.As(&members) // null and unknown have none
	copied := Values{}
	maps.Copy(copied, members)
	return copied
}

// object is the inverse of valuesOf.
func (v Values) object(objectType tftypes.Type) tftypes.Value {
	return tftypes.NewValue(objectType, map[string]tftypes.Value(v))
}

// IsSet reports whether an attribute is neither null nor unknown.
func (v Values) IsSet(name string) bool { return shared.RawIsSet(v[name]) }

// IsFilledIn reports whether an attribute is set to something other than "" or an empty set of ids.
func (v Values) IsFilledIn(name string) bool {
	return v.IsSet(name) && !v[name].Equal(valueOf("")) && !v[name].Equal(idSet(nil))
}

// Text returns a string attribute. Like Int, Bool and ID, it returns the zero value for null and unknown.
func (v Values) Text(name string) string { return goValue[string](v[name]) }

// Int returns a number attribute.
func (v Values) Int(name string) int64 { return goValue[int64](v[name]) }

// Bool returns a boolean attribute.
func (v Values) Bool(name string) bool { return goValue[bool](v[name]) }

// ID returns an attribute that holds a record's id.
func (v Values) ID(name string) foreman.ID { return foreman.ID(v.Int(name)) }

// Primitive is the Go type of a Scalar.
type Primitive interface{ string | int64 | bool }

// goValue returns the zero value for null and unknown.
func goValue[T Primitive](value tftypes.Value) (result T) {
	if !shared.RawIsSet(value) {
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

func typeOf[T Primitive]() tftypes.Type {
	switch any(*new(T)).(type) {
	case string:
		return tftypes.String
	case bool:
		return tftypes.Bool
	default:
		return tftypes.Number
	}
}

func valueOf[T Primitive](value T) tftypes.Value { return tftypes.NewValue(typeOf[T](), value) }

var stringMapType = tftypes.Map{ElementType: tftypes.String}

func stringMap(texts map[string]string) tftypes.Value {
	members := map[string]tftypes.Value{}
	for key, value := range texts {
		members[key] = valueOf(value)
	}
	return tftypes.NewValue(stringMapType, members)
}

func elementsOf(collection tftypes.Value) (elements []tftypes.Value) {
	_ = collection.As(&elements) // null and unknown have none
	return elements
}

// ToJSON encodes a value of a type that cannot fail to encode.
func ToJSON[T any](value T) json.RawMessage {
	encoded, _ := json.Marshal(value)
	return encoded
}

// JSONText returns a JSON string without its quotes, null as "", and anything else as JSON.
func JSONText(value json.RawMessage) string { return foreman.Parameter{Value: value}.Text() }
