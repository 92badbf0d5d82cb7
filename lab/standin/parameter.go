package standin

import (
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"go.yaml.in/yaml/v3"
)

const mask = "*****"

// parameterLevel says how a kind holds parameters. A higher priority wins on a host.
type parameterLevel struct {
	attribute      string
	associatedType string
	priority       int
}

// globalOwner is the kind of the one record that holds the global parameters.
var globalOwner = &kind{parameters: &parameterLevel{associatedType: "global"}}

// parameter is never changed once stored: an edit stores a copy.
type parameter struct {
	level            *parameterLevel
	id               int
	created, updated time.Time
	name, valueType  string
	value            any
	hidden           bool
}

func parameterNamed(list []*parameter, name string) *parameter {
	return first(list, func(p *parameter) bool { return p.name == name })
}

func parameterWithID(list []*parameter, id int) *parameter {
	return first(list, func(p *parameter) bool { return p.id == id })
}

// editedParameter applies the input to a copy of old, or to a new parameter if old is nil.
func (c *call) editedParameter(owner *record, old *parameter, in object) (*parameter, problems) {
	edited := parameter{level: owner.kind.parameters, valueType: "string"}
	if old != nil {
		edited = *old
	}
	edited.updated = c.now
	if in.has("name") {
		edited.name = strings.TrimSpace(asText(in["name"]))
	}
	if in.has("parameter_type") {
		edited.valueType = cmp.Or(asText(in["parameter_type"]), "string")
	}
	if in.has("hidden_value") {
		edited.hidden = asBool(in["hidden_value"])
	}
	if in.has("value") && scalar(in["value"]) {
		edited.value = in["value"]
	}
	var found problems
	found.addIf(edited.name == "", "name", isBlank)
	found.addIf(strings.ContainsFunc(edited.name, unicode.IsSpace), "name", "can't contain spaces.")
	cast, known := parameterCasts[edited.valueType]
	found.addIf(!known, "key_type", isNotListed)
	if text, isText := edited.value.(string); known && isText && !strings.Contains(text, "<%") {
		var err error
		edited.value, err = cast(text)
		found.addIf(err != nil, "value", "is invalid "+edited.valueType)
	}
	return &edited, found
}

// assignParameters applies a nested list, which replaces all parameters and is matched by name.
func (c *call) assignParameters(owner *record, in object, found *problems) *reply {
	level := owner.kind.parameters
	if level == nil || in[level.attribute] == nil {
		return nil
	}
	association := strings.TrimSuffix(level.attribute, "_attributes")
	var kept []*parameter
	for _, entry := range asObjects(in[level.attribute]) {
		id := asInt(entry["id"])
		if id != 0 && !slices.ContainsFunc(owner.parameters, func(p *parameter) bool { return p.id == id }) {
			return notFound(owner.kind.name, c.path["id"])
		}
		if blank(entry["name"]) || asBool(entry["_destroy"]) {
			continue
		}
		edited, wrong := c.editedParameter(owner, parameterNamed(owner.parameters, asText(entry["name"])), entry)
		found.nest(association, wrong)
		found.addIf(parameterNamed(kept, edited.name) != nil, association, "Please ensure the following parameters name are unique")
		kept = append(kept, edited)
	}
	owner.parameters = kept
	return nil
}

// stampParameters gives new parameters their ids, and puts all in order.
func (c *call) stampParameters(owner *record) {
	for _, p := range owner.parameters {
		if p.id == 0 {
			p.id, p.created = c.nextID("parameters"), c.now
		}
	}
	owner.parameters = slices.SortedFunc(slices.Values(owner.parameters), func(a, b *parameter) int { return strings.Compare(a.name, b.name) })
}

// putParameter stores one parameter in the place of old, which may be nil.
func (c *call) putParameter(owner *record, old, edited *parameter) {
	owner.parameters = append(withoutItem(owner.parameters, old), edited)
	c.stampParameters(owner)
	c.auditParameter(owner, old, edited)
}

// setParameter is for values that the server makes itself.
func (c *call) setParameter(owner *record, name, valueType string, value any) {
	old := parameterNamed(owner.parameters, name)
	edited, _ := c.editedParameter(owner, old, object{"name": name, "parameter_type": valueType, "value": value})
	c.putParameter(owner, old, edited)
}

// Without view_params only the global parameters show, and nothing says that others exist.
func (c *call) readable(list []*parameter) []*parameter {
	if c.can("view_params") {
		return list
	}
	return filtered(list, func(p *parameter) bool { return p.level == globalOwner.parameters })
}

func (c *call) parameterViews(list []*parameter) []object {
	return mapped(c.readable(list), c.parameterView)
}

func (c *call) parameterView(p *parameter) object {
	view := object{
		"id": p.id, "name": p.name, "value": p.value, "parameter_type": p.valueType, "hidden_value?": p.hidden,
		"priority": p.level.priority, "associated_type": p.level.associatedType,
		"created_at": c.shown(p.created), "updated_at": c.shown(p.updated),
	}
	if p.hidden && !c.revealsHidden() {
		view["value"] = mask
	}
	return view
}

func (c *call) revealsHidden() bool {
	return (c.param("show_hidden") == "true" || c.param("show_hidden_parameters") == "true") && c.can("edit_params")
}

// text is the value as a template or a search sees it.
func (p *parameter) text() string {
	if scalar(p.value) {
		return asText(p.value)
	}
	encoded, _ := json.Marshal(p.value) // only what encodes is stored
	return string(encoded)
}

var (
	errWrongType = errors.New("the value is not of the parameter's type")
	realNumber   = regexp.MustCompile(`^[-+]?\d+([.,]\d+)?([eE][-+]?\d+)?$`)

	parameterCasts = map[string]func(string) (any, error){
		"string":  func(text string) (any, error) { return text, nil },
		"boolean": func(text string) (any, error) { return castBoolean(text) },
		"integer": func(text string) (any, error) {
			number, err := strconv.ParseInt(strings.TrimSpace(text), 0, 64)
			return int(number), err
		},
		"real":  castReal,
		"array": castDocument[[]any],
		"hash":  castDocument[map[string]any],
		"yaml":  castDocument[any],
		"json": func(text string) (value any, err error) {
			if !json.Valid([]byte(text)) {
				return nil, errWrongType
			}
			err = decodeJSON([]byte(text), &value)
			return value, err
		},
	}
)

func castBoolean(text string) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "true", "t", "yes", "y", "on", "1":
		return true, nil
	case "false", "f", "no", "n", "off", "0":
		return false, nil
	}
	return false, errWrongType
}

// Ruby writes a whole Float with ".0".
func castReal(text string) (any, error) {
	text = strings.TrimSpace(text)
	if !realNumber.MatchString(text) {
		return nil, errWrongType
	}
	number, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	written := strconv.FormatFloat(number, 'f', -1, 64)
	if !strings.Contains(written, ".") {
		written += ".0"
	}
	return json.Number(written), err
}

// castDocument reads YAML, which JSON is too.
func castDocument[T any](text string) (any, error) {
	var value T
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		return nil, err
	}
	_, err := json.Marshal(value)
	return value, err
}
