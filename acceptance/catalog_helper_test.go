package acceptance

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/testlab"
)

// hclBody is the inside of a block. A value is written as JSON, unless it is hclBlocks.
type (
	hclBody   map[string]any
	hclBlocks []hclBody
)

func jsonText(value any) string {
	text, _ := json.Marshal(value) // the tests' values are plain
	return string(text)
}

func (b hclBody) block(header string) string {
	text := header + " {\n"
	for _, name := range slices.Sorted(maps.Keys(b)) {
		if blocks, is := b[name].(hclBlocks); is {
			for _, inner := range blocks {
				text += inner.block(name)
			}
		} else {
			text += name + " = " + jsonText(b[name]) + "\n"
		}
	}
	return text + "}\n"
}

func importInto(address, id string) string {
	return fmt.Sprintf("import {\nto = %s\nid = %q\n}\n", address, id)
}

func emptyLab(t *testing.T) *acctest.Lab { return acctest.StartLab(t, testlab.Options{Empty: true}) }

func expectNames(t *testing.T, rows acctest.JSON, want ...string) {
	t.Helper()
	if got := slices.Sorted(maps.Keys(rows.By("name"))); !slices.Equal(got, want) {
		t.Errorf("Foreman lists %q, want %q", got, want)
	}
}

// expectErrorsByAddress runs one command, and wants from each address an error with the text, and no other error.
func expectErrorsByAddress(t *testing.T, w *acctest.Workspace, command string, want map[string]string) {
	t.Helper()
	got := map[string]string{}
	for _, d := range w.Diagnostics(command).All {
		address := d.Address
		if address == "" && d.Snippet != nil && d.Snippet.Context != nil { // validate gives none
			address = strings.NewReplacer(`resource "`, "", `data "`, "data.", `" "`, ".", `"`, "").Replace(*d.Snippet.Context)
		}
		if d.Severity == "error" {
			got[address] += d.Summary + ": " + d.Detail + "\n"
		}
	}
	for address, text := range want {
		if !strings.Contains(got[address], text) {
			t.Errorf("%s: want an error with %q, got %q", address, text, got[address])
		}
		delete(got, address)
	}
	if len(got) > 0 {
		t.Errorf("unexpected errors: %q", got)
	}
}
