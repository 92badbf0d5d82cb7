package ipmi

import (
	"testing"

	"terraform-provider-foreman/power/internal/expect"
)

func TestSystemTextIsJoinedFromItsBlocks(t *testing.T) {
	t.Parallel()
	for want, blocks := range map[string][]string{
		"1.13.2":                 {"\x00\x00\x061.13.2\x00\x00\x00\x00\x00\x00\x00\x00"},
		"U58 v2.44 (01/17/2025)": {"\x00\x01\x16U58 v2.44 (01/", "\x0117/2025)\x00\x00\x00\x00\x00\x00\x00\x00"},
		"":                       {"\x00\x00\x16ends too early", "\x01"},
	} {
		got, err := readSystemText(func(block uint8) ([]byte, error) { return []byte(blocks[block]), nil })
		expect.NoError(t, err)
		expect.Equal(t, "the text", got, want)
	}
}
