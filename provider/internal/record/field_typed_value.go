package record

import (
	"encoding/json"

	"terraform-provider-foreman/foreman"
)

// The keys that say how Foreman shows a parameter's value.
const (
	HiddenKey = "hidden_value?"
	TypeKey   = "parameter_type"
)

// TypedValue is a Reader that keeps the declared spelling of a value that Foreman has cast to its type.
func TypedValue(stored foreman.Record, declared string) (json.RawMessage, bool) {
	returned := !foreman.Member[bool](stored, HiddenKey)
	typed := foreman.Parameter{Type: foreman.Member[foreman.ParameterType](stored, TypeKey), Value: stored["value"]}
	if typed.Holds(declared) {
		return ToJSON(declared), returned
	}
	return stored["value"], returned
}
