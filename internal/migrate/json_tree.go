package migrate

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// jsonNode is a JSON value that keeps the order of its members and any repeated keys, since both count in a configuration.
type jsonNode struct {
	// open is '{' or '[', or zero for a scalar, whose JSON is raw.
	open     json.Delim
	raw      string
	children []*jsonNode
	// key is the node's name in the object that holds it.
	key  string
	line int
}

func parseJSON(path, source string) (*jsonNode, error) {
	var checked json.RawMessage
	if err := json.Unmarshal([]byte(source), &checked); err != nil {
		line := 1
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			line += strings.Count(source[:syntax.Offset], "\n")
		}
		return nil, fmt.Errorf("%s:%d: %w", path, line, err)
	}
	decoder := json.NewDecoder(strings.NewReader(source))
	decoder.UseNumber()
	line, done := 1, int64(0)
	next := func() (json.Token, string) {
		token, _ := decoder.Token() // the text is valid
		raw := source[done:decoder.InputOffset()]
		done = decoder.InputOffset()
		line += strings.Count(raw, "\n")
		return token, strings.TrimLeft(raw, " \t\r\n,:")
	}
	var read func() *jsonNode
	read = func() *jsonNode {
		token, raw := next()
		open, isContainer := token.(json.Delim)
		node := &jsonNode{open: open, raw: raw, line: line}
		for isContainer && decoder.More() {
			var key string
			if open == '{' {
				token, _ := next()
				key, _ = token.(string)
			}
			node.add(key, read())
		}
		if isContainer {
			next()
		}
		return node
	}
	return read(), nil
}

func jsonString(text string) *jsonNode {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // any string can be encoded
	return &jsonNode{raw: strings.TrimSpace(encoded.String())}
}

func (n *jsonNode) asString() (text string, ok bool) {
	err := json.Unmarshal([]byte(n.raw), &text)
	return text, err == nil && strings.HasPrefix(n.raw, `"`)
}

// add puts a copy of a value in an object or an array, and returns that.
func (n *jsonNode) add(key string, value *jsonNode) *jsonNode {
	child := *value
	child.key = key
	n.children = append(n.children, &child)
	return &child
}

// object returns the member that is an object with this key, and makes it if there is none.
func (n *jsonNode) object(key string) *jsonNode {
	for _, child := range n.children {
		if child.key == key && child.open == '{' {
			return child
		}
	}
	return n.add(key, &jsonNode{open: '{'})
}

// objects is the node itself, or the members of an array, if those are objects.
func (n *jsonNode) objects() []*jsonNode {
	if n.open == '{' {
		return []*jsonNode{n}
	}
	if slices.ContainsFunc(n.children, func(child *jsonNode) bool { return child.open != '{' }) {
		return nil
	}
	return n.children
}

func (n *jsonNode) compact() string {
	var parts []string
	for _, child := range n.children {
		part := child.compact()
		if n.open == '{' {
			part = jsonString(child.key).raw + ":" + part
		}
		parts = append(parts, part)
	}
	switch n.open {
	case '{':
		return "{" + strings.Join(parts, ",") + "}"
	case '[':
		return "[" + strings.Join(parts, ",") + "]"
	}
	return n.raw
}

var firstIndent = regexp.MustCompile(`\n([ \t]+)\S`)

// formattedLike has the indentation and the line endings of another text.
func (n *jsonNode) formattedLike(original string) string {
	text := n.compact()
	if indent := firstIndent.FindStringSubmatch(original); indent != nil {
		var indented bytes.Buffer
		_ = json.Indent(&indented, []byte(text), "", indent[1]) // the text is valid
		text = strings.ReplaceAll(indented.String(), "\n", newlineOf(original))
	}
	return text + original[len(strings.TrimRight(original, " \t\r\n")):]
}
