package marker

import (
	"strings"
	"testing"
)

func TestUUIDsMatchInEveryByteOrder(t *testing.T) {
	const id = "00112233-4455-6677-8899-aabbccddeeff"
	for other, want := range map[string]bool{
		strings.ToUpper(id):                    true,
		"33221100-5544-7766-8899-aabbccddeeff": true,
		"ffeeddcc-bbaa-9988-7766-554433221100": true,
		"00112233-4455-6677-8899-aabbccddffee": false,
	} {
		if SameUUID(id, other) != want {
			t.Errorf("%s: want %t", other, want)
		}
	}
}
