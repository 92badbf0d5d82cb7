// Package fieldtest builds and inspects field.Values in unit tests.
package fieldtest

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-foreman/provider/internal/host/field"
	"terraform-provider-foreman/provider/internal/shared"
)

// Parse reads the members of a JSON object as a configuration. The string "?" stands for an unknown value of any type.
func Parse[Record any](t *testing.T, table field.Table[Record], members string) field.Values[Record] {
	t.Helper()
	var decoded any
	if err := json.Unmarshal([]byte("{"+members+"}"), &decoded); err != nil {
		t.Fatalf("%s: %v", members, err)
	}
	var diags diag.Diagnostics
	values := table.Decode(t.Context(), convert(t, types.ObjectType{AttrTypes: table.Types()}.TerraformType(t.Context()), decoded), &diags)
	WantDiagnostics(t, diags)
	return values
}

func convert(t *testing.T, valueType tftypes.Type, node any) tftypes.Value {
	t.Helper()
	switch node := node.(type) {
	case []any:
		elements := make([]tftypes.Value, len(node))
		for i, element := range node {
			elements[i] = convert(t, memberType(t, valueType, ""), element)
		}
		return tftypes.NewValue(valueType, elements)
	case map[string]any:
		members := map[string]tftypes.Value{}
		if object, isObject := valueType.(tftypes.Object); isObject {
			for name, attributeType := range object.AttributeTypes {
				members[name] = shared.RawNull(attributeType)
			}
		}
		for name, member := range node {
			members[name] = convert(t, memberType(t, valueType, name), member)
		}
		return tftypes.NewValue(valueType, members)
	}
	if node == "?" {
		return shared.RawUnknown(valueType)
	}
	return tftypes.NewValue(valueType, node)
}

func memberType(t *testing.T, parent tftypes.Type, name string) (member tftypes.Type) {
	t.Helper()
	switch parent := parent.(type) {
	case tftypes.Object:
		member = parent.AttributeTypes[name]
	case tftypes.Map:
		member = parent.ElementType
	case tftypes.Set:
		member = parent.ElementType
	case tftypes.List:
		member = parent.ElementType
	}
	if member == nil {
		t.Fatalf("the schema has no member %q here", name)
	}
	return member
}

// Stored returns values as Terraform would give them back: complete, and without the write-only ones.
func Stored[Record any](t *testing.T, table field.Table[Record], values field.Values[Record]) field.Values[Record] {
	t.Helper()
	var diags diag.Diagnostics
	stored := table.Decode(t.Context(), table.Encode(t.Context(), values, &diags), &diags)
	WantDiagnostics(t, diags)
	return stored
}

// Unknowns names the unknown attributes in alphabetical order, separated by spaces.
func Unknowns[Record any](values field.Values[Record]) string {
	var names []string
	for f := range values {
		if values.IsUnknown(f) {
			names = append(names, f.Name)
		}
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

// WantDiagnostics requires exactly one diagnostic for each of want, which has the form "Severity path: text".
// The path is empty for a diagnostic without one, and the text is any part of the summary or the detail.
func WantDiagnostics(t *testing.T, diags diag.Diagnostics, want ...string) {
	t.Helper()
	var got []string
	for _, d := range diags {
		at := ""
		if located, hasPath := d.(diag.DiagnosticWithPath); hasPath {
			at = " " + located.Path().String()
		}
		got = append(got, d.Severity().String()+at+": "+d.Summary()+". "+d.Detail())
	}
	for _, wanted := range want {
		head, text, _ := strings.Cut(wanted, ": ")
		index := slices.IndexFunc(got, func(line string) bool { return strings.HasPrefix(line, head+": ") && strings.Contains(line, text) })
		if index < 0 {
			t.Errorf("missing diagnostic %s", wanted)
			continue
		}
		got = slices.Delete(got, index, index+1)
	}
	for _, line := range got {
		t.Errorf("unexpected diagnostic %s", line)
	}
}
