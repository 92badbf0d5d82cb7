package acctest

import (
	"encoding/json"
	"fmt"
	"testing"
)

// JSON is a value from a state file or from Foreman. Asking it for what it does
// not hold fails the test, so that a mistyped key cannot pass for an empty value.
type JSON struct {
	t    testing.TB
	path string
	raw  json.RawMessage
}

// ParseJSON wraps a document. The name stands for it in failures.
func ParseJSON(t testing.TB, name string, text []byte) JSON { return JSON{t: t, path: name, raw: text} }

// Decode unmarshals the value into a type of the test's own.
func (j JSON) Decode(into any) {
	j.t.Helper()
	if err := json.Unmarshal(j.raw, into); err != nil {
		j.t.Fatalf("%s: %v: %s", j.path, err, j.raw)
	}
}

func decode[T any](j JSON) (value T) {
	j.t.Helper()
	j.Decode(&value)
	return value
}

// Get follows keys through nested objects.
func (j JSON) Get(keys ...string) JSON {
	j.t.Helper()
	for _, key := range keys {
		member, found := j.Map()[key]
		if !found {
			j.t.Fatalf("%s has no %q: %s", j.path, key, j.raw)
		}
		j = member
	}
	return j
}

// Has reports whether an object has the key, even as null.
func (j JSON) Has(key string) bool {
	j.t.Helper()
	_, found := j.Map()[key]
	return found
}

// Map returns the members of an object.
func (j JSON) Map() map[string]JSON {
	j.t.Helper()
	members := map[string]JSON{}
	for key, raw := range decode[map[string]json.RawMessage](j) {
		members[key] = ParseJSON(j.t, j.path+"."+key, raw)
	}
	return members
}

// List returns the elements of an array.
func (j JSON) List() []JSON {
	j.t.Helper()
	var elements []JSON
	for index, raw := range decode[[]json.RawMessage](j) {
		elements = append(elements, ParseJSON(j.t, fmt.Sprintf("%s[%d]", j.path, index), raw))
	}
	return elements
}

// By indexes an array of objects by one key, as in Get("parameters").By("name").
func (j JSON) By(key string) map[string]JSON {
	j.t.Helper()
	index := map[string]JSON{}
	for _, element := range j.List() {
		index[element.Get(key).String()] = element
	}
	return index
}

// IsNull reports whether the value is null.
func (j JSON) IsNull() bool { return string(j.raw) == "null" }

// String returns a string as it is, null as "", and anything else as compact JSON.
func (j JSON) String() string {
	var text string
	if json.Unmarshal(j.raw, &text) == nil {
		return text
	}
	compact, err := json.Marshal(j.raw)
	if err != nil {
		return string(j.raw)
	}
	return string(compact)
}

// Int returns a whole number, which may be written as a string.
func (j JSON) Int() int64 {
	j.t.Helper()
	number, err := decode[json.Number](j).Int64()
	if err != nil {
		j.t.Fatalf("%s is not a whole number: %s", j.path, j.raw)
	}
	return number
}

// Bool returns a boolean, and null as false.
func (j JSON) Bool() bool {
	j.t.Helper()
	return decode[bool](j)
}

// Expect fails the test unless String gives what fmt.Sprint makes of want. Nil expects null.
func (j JSON) Expect(want any) {
	j.t.Helper()
	if j.IsNull() != (want == nil) || want != nil && j.String() != fmt.Sprint(want) {
		j.t.Errorf("%s is %s, want %v", j.path, j.raw, want)
	}
}
