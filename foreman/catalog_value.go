package foreman

import (
	"encoding/json"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Holds reports whether writing text would leave the parameter's value as it is.
// Foreman casts text to the parameter's type, so "yes" holds for a boolean that is true.
func (p Parameter) Holds(text string) bool {
	if p.Type == "" || p.Type == "string" || text == "" || isTemplate(text) {
		return p.Text() == text
	}
	cast, ok := p.Type.cast(text)
	return ok && sameJSON(cast, p.Value)
}

// isTemplate is true of ERB, which Foreman casts only once it is rendered.
func isTemplate(text string) bool { return strings.Contains(text, "<%") }

// Accepts is false for a text that Foreman certainly cannot cast to the type.
func (t ParameterType) Accepts(text string) bool {
	if isTemplate(text) {
		return true
	}
	switch t {
	case "boolean":
		return trueWord.MatchString(text) || falseWord.MatchString(text)
	case "integer":
		return integerText.MatchString(text)
	case "real":
		return integerText.MatchString(text) || realText.MatchString(text)
	default:
		return t != "json" || json.Valid([]byte(text))
	}
}

var (
	integerText = regexp.MustCompile(`(?i)^(-?\d+|0x[0-9a-f]+)$`)
	realText    = regexp.MustCompile(`(?i)^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$`)
	trueWord    = regexp.MustCompile(`(?i)^(true|t|yes|y|on|1)$`)
	falseWord   = regexp.MustCompile(`(?i)^(false|f|no|n|off|0)$`)
	hexOrOctal  = regexp.MustCompile(`(?i)^0(x[0-9a-f]+|[0-7]+)$`)
	yamlBoolean = regexp.MustCompile(`(?i)^(true|yes|on|false|no|off)$`)
)

// cast returns the JSON that Foreman makes of a text.
func (t ParameterType) cast(text string) (json.RawMessage, bool) {
	switch trimmed := strings.TrimSpace(text); t {
	case "boolean":
		isTrue := trueWord.MatchString(trimmed)
		return strconv.AppendBool(nil, isTrue), isTrue || falseWord.MatchString(trimmed)
	case "integer", "real":
		if number, err := strconv.ParseFloat(trimmed, 64); t == "real" && err == nil {
			return strconv.AppendFloat(nil, number, 'g', -1, 64), true
		}
		base := 10
		if hexOrOctal.MatchString(trimmed) {
			base = 0
		}
		number, err := strconv.ParseInt(trimmed, base, 64)
		return strconv.AppendInt(nil, number, 10), err == nil
	default:
		if json.Valid([]byte(text)) {
			return json.RawMessage(text), true
		}
		return castYAML(text)
	}
}

func castYAML(text string) (json.RawMessage, bool) {
	var document yaml.Node
	if yaml.Unmarshal([]byte(text), &document) != nil {
		return nil, false
	}
	readAsRuby(&document)
	var value any
	if document.Decode(&value) != nil {
		return nil, false
	}
	encoded, err := json.Marshal(value)
	return encoded, err == nil
}

// readAsRuby allows for Ruby's older YAML, in which a bare yes is true and :a is a
// symbol, and for JSON, in which symbols and keys are text.
func readAsRuby(node *yaml.Node) {
	if node.Kind == yaml.ScalarNode && node.Style == 0 {
		if yamlBoolean.MatchString(node.Value) {
			node.Tag = "!!bool"
			node.Value = strconv.FormatBool(trueWord.MatchString(node.Value))
		} else if symbol, is := strings.CutPrefix(node.Value, ":"); is && symbol != "" {
			node.Value = symbol
		}
	}
	for i, inner := range node.Content {
		readAsRuby(inner)
		if node.Kind == yaml.MappingNode && i%2 == 0 && inner.Tag != "!!merge" {
			inner.Tag = "!!str"
		}
	}
}

func sameJSON(a, b json.RawMessage) bool {
	var first, second any
	return json.Unmarshal(a, &first) == nil && json.Unmarshal(b, &second) == nil && reflect.DeepEqual(first, second)
}
