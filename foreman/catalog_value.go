package foreman

import (
	"encoding/json"
	"reflect"

	"go.yaml.in/yaml/v3"
)

// Spells reports whether text is a way to write a value that Foreman has cast to
// its type, as "yes" is for true and "[a, b]" for a list. A string has only one.
func Spells(text string, value json.RawMessage) bool {
	var stored, written any
	if json.Unmarshal(value, &stored) != nil {
		return false
	}
	switch stored := stored.(type) {
	case string:
		return text == stored
	case nil:
		return text == "" || text == "null"
	case bool:
		var flag bool
		if text == "1" || text == "0" {
			return stored == (text == "1")
		}
		return text != "" && yaml.Unmarshal([]byte(text), &flag) == nil && flag == stored
	}
	if json.Unmarshal([]byte(text), &written) != nil {
		// Going through JSON gives YAML's numbers the same Go type as the stored ones.
		if yaml.Unmarshal([]byte(text), &written) != nil {
			return false
		}
		encoded, err := json.Marshal(written)
		if err != nil || json.Unmarshal(encoded, &written) != nil {
			return false
		}
	}
	return reflect.DeepEqual(stored, written)
}
