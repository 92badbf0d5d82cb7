package foreman

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// MemberIDs is a list that Foreman shows as records and takes as ids. It is kept sorted.
type MemberIDs []ID

// UnmarshalJSON reads a list of records.
func (ids *MemberIDs) UnmarshalJSON(data []byte) error {
	var members []Ref
	err := json.Unmarshal(data, &members)
	for _, member := range members {
		*ids = append(*ids, member.ID)
	}
	slices.Sort(*ids)
	return err
}

// Devices are the identifiers of the members of a bond or a bridge.
type Devices []string

// UnmarshalJSON reads them as Foreman shows them, in one string.
func (d *Devices) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) != nil {
		return json.Unmarshal(data, (*[]string)(d))
	}
	if text != "" {
		*d = strings.Fields(strings.ReplaceAll(text, ",", " "))
	}
	return nil
}

// HostFields is the JSON object that writes a host or one of its interfaces.
type HostFields map[string]any

// ChangedFields returns the fields with a write tag in which to differs from
// from. The tag says how a zero value is sent: as "null", as it is ("zero", for
// the columns in which null is a 500) or as an empty "list". After a comma comes
// the key, if it is not the one that is read.
func ChangedFields[Record Host | Interface](from, to Record) HostFields {
	body := HostFields{}
	before, after := reflect.ValueOf(from), reflect.ValueOf(to)
	for field, value := range after.Fields() {
		empty, key := writeTag(field)
		if empty == "" || reflect.DeepEqual(before.FieldByIndex(field.Index).Interface(), value.Interface()) {
			continue
		}
		switch {
		case value.IsZero() && empty == "null":
			body[key] = nil
		case value.IsZero() && empty == "list":
			body[key] = []string{}
		default:
			body[key] = value.Interface()
		}
	}
	return body
}

func writeTag(field reflect.StructField) (empty, key string) {
	empty, key, _ = strings.Cut(field.Tag.Get("write"), ",")
	return empty, cmp.Or(key, field.Tag.Get("json"))
}

// FillFromGroup gives each blank field that has a group tag the group's value, and so Katello's content.
// A medium and a kickstart repository exclude each other, so the one that is set first stays.
func (h *Host) FillFromGroup(group *Host) {
	for field, value := range reflect.ValueOf(h).Elem().Fields() {
		if field.Tag.Get("group") != "" && value.IsZero() {
			value.Set(reflect.ValueOf(group).Elem().FieldByIndex(field.Index))
		}
	}
	h.Content.SourceID = cmp.Or(h.Content.SourceID, group.Content.SourceID)
	h.Content.View = h.Content.View.Or(group.Content.View)
	if h.MediumID == 0 {
		h.Content.KickstartID = cmp.Or(h.Content.KickstartID, group.Content.KickstartID)
	}
	if h.Content.KickstartID != 0 {
		h.MediumID = 0
	}
}

// OverwrittenByGroup returns the fields that a request with a hostgroup_id must repeat, or Foreman
// replaces them with the group's. A plugin's blank field is left out, since the plugin may be missing.
func (h *Host) OverwrittenByGroup() HostFields {
	body := HostFields{}
	for field, value := range reflect.ValueOf(h).Elem().Fields() {
		switch _, key := writeTag(field); {
		case field.Tag.Get("group") != "overwrites":
		case !value.IsZero():
			body[key] = value.Interface()
		case field.Tag.Get("plugin") == "":
			body[key] = nil
		}
	}
	return body
}

// NewInterfaceFields always has the type: an interface that an update adds without it gets an unusable type.
func NewInterfaceFields(nic Interface) HostFields {
	nic.Type = cmp.Or(nic.Type, TypeInterface)
	return ChangedFields(Interface{Managed: true}, nic)
}

// hostRequest wraps a body, with each plugin's keys in the object that it takes them from.
func hostRequest(method string, path apiPath, fields HostFields) request {
	body := HostFields{}
	maps.Copy(body, fields)
	for field := range reflect.TypeFor[Host]().Fields() {
		_, key := writeTag(field)
		value, sent := fields[key]
		wrapper := field.Tag.Get("plugin")
		if !sent || wrapper == "" {
			continue
		}
		nested, exists := body[wrapper].(HostFields)
		if !exists {
			nested = HostFields{}
			body[wrapper] = nested
		}
		nested[key] = value
		delete(body, key)
	}
	return request{method: method, path: path, body: map[string]HostFields{"host": body}}
}

var missingReference = regexp.MustCompile(`Key \((\w+_id)\)=\((\d+)\) is not present in table`)

// explainMissingReference turns Foreman's two answers to an id that does not exist, a
// 500 and "host not found", into what they mean: a refusal of one field.
func explainMissingReference(err error, body HostFields) error {
	failure, ok := errors.AsType[*Error](err)
	if !ok {
		return err
	}
	var field, id string
	if match := missingReference.FindStringSubmatch(failure.Message); match != nil && failure.Status == http.StatusInternalServerError {
		field = match[1]
		id = match[2]
	} else if group, sent := body["hostgroup_id"].(ID); sent && (errors.Is(err, ErrNotFound) || strings.Contains(failure.Message, "find Hostgroup")) {
		field = "hostgroup_id"
		id = group.String()
	} else {
		return err
	}
	reason := "names no record that this account can see (" + id + ")"
	return &Error{
		Method: failure.Method, Path: failure.Path, Status: failure.Status, Cause: ErrInvalid,
		Message: field + " " + reason, Fields: map[string][]string{field: {reason}},
	}
}
