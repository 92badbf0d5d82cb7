package standin

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// object is a JSON object or a database row. Foreman checks neither against a
// schema, and what it does with loosely typed input is part of its behaviour.
type object map[string]any

func (o object) has(key string) bool {
	_, present := o[key]
	return present
}

func (o object) pick(keys ...string) object {
	picked := make(object, len(keys))
	for _, key := range keys {
		picked[key] = o[key]
	}
	return picked
}

func (o object) with(more object) object {
	maps.Copy(o, more)
	return o
}

func (o object) without(keys ...string) object {
	for _, key := range keys {
		delete(o, key)
	}
	return o
}

func asObject(value any) object {
	switch value := value.(type) {
	case object:
		return value
	case map[string]any:
		return value
	}
	return nil
}

// asObjects reads nested attributes: a list, or an object keyed by position.
func asObjects(value any) []object {
	list, _ := value.([]any)
	keyed := asObject(value)
	for _, key := range slices.SortedFunc(maps.Keys(keyed), compareValues) {
		list = append(list, keyed[key])
	}
	var objects []object
	for _, item := range list {
		if entry := asObject(item); entry != nil {
			objects = append(objects, entry)
		}
	}
	return objects
}

func asText(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	case int:
		return strconv.Itoa(value)
	case time.Time:
		return value.Format(viewTime)
	}
	return fmt.Sprint(value)
}

// asInt is Ruby's to_i: the leading digits, or 0.
func asInt(value any) int {
	switch value := value.(type) {
	case nil:
		return 0
	case int:
		return value
	}
	text := strings.TrimSpace(asText(value))
	rest := strings.TrimLeft(strings.TrimPrefix(text, "-"), "0123456789")
	number, _ := strconv.Atoi(text[:len(text)-len(rest)]) // no digits read as 0
	return number
}

func asIDs(value any) []int {
	if ids, ready := value.([]int); ready {
		return ids
	}
	list, _ := value.([]any)
	var ids []int
	for _, item := range list {
		if id := asInt(item); !blank(item) && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// asBool is Rails' cast: all but a few spellings are true.
func asBool(value any) bool {
	if flag, isBool := value.(bool); isBool {
		return flag
	}
	return !slices.Contains([]string{"", "0", "f", "false", "off"}, strings.ToLower(asText(value)))
}

func asTime(value any) any {
	for _, layout := range []string{viewTime, time.RFC3339Nano, "2006-01-02 15:04:05 -0700", time.DateTime, time.DateOnly} {
		if moment, err := time.Parse(layout, asText(value)); err == nil {
			return moment.UTC()
		}
	}
	return nil
}

func blank(value any) bool {
	text, isText := value.(string)
	return value == nil || isText && strings.TrimSpace(text) == ""
}

// scalar reports whether Rails' parameter filter lets a value into a plain column.
func scalar(value any) bool {
	switch value.(type) {
	case nil, string, bool, int, json.Number, time.Time:
		return true
	}
	return false
}

// nullable turns a zero value into JSON's null.
func nullable[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}

// compareValues orders numbers as numbers and the rest as text.
func compareValues(a, b string) int {
	if x, y := asInt(a), asInt(b); strconv.Itoa(x) == a && strconv.Itoa(y) == b {
		return cmp.Compare(x, y)
	}
	return strings.Compare(a, b)
}

func capitalize(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

func words(text string) []string { return strings.Fields(text) }

// mapped never returns nil, which JSON would write as null.
func mapped[In, Out any](items []In, convert func(In) Out) []Out {
	converted := make([]Out, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func filtered[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// first returns the first match, or the zero value.
func first[T any](items []T, match func(T) bool) (found T) {
	if i := slices.IndexFunc(items, match); i >= 0 {
		return items[i]
	}
	return found
}

// withoutItem returns a copy of the list without one item.
func withoutItem[T comparable](items []T, unwanted T) []T {
	return filtered(items, func(item T) bool { return item != unwanted })
}
