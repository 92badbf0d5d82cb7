package power_test

import (
	"strings"
	"testing"

	"terraform-provider-foreman/power"
)

func TestSpellingsOfAKey(t *testing.T) {
	for text, want := range map[string]power.Key{"Ko": {'K', 'o'}, "0x4b6f": {'K', 'o'}, "0X4B6F00\n": {'K', 'o'}, "0x00": {}, "": {}} {
		if got, err := power.ParseKey(text); err != nil || got != want {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"0x4", "0xzz", strings.Repeat("k", 21), "0x" + strings.Repeat("4b", 21)} {
		if _, err := power.ParseKey(text); err == nil || strings.Contains(err.Error(), text) {
			t.Errorf("%q: got the error %v", text, err)
		}
	}
}
