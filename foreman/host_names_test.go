package foreman

import (
	"strings"
	"testing"
)

func TestSpellingsOfNamesAndAddresses(t *testing.T) {
	for _, test := range []struct {
		parse func(string) (string, error)
		want  string
		texts []string
	}{
		{ParseMAC, "02:aa:00:00:00:0b", []string{"02:AA:00:00:00:0B", "02-aa-00-00-00-0b", "02aa0000000b", "02aa.0000.000b", " 02:aa:00:00:00:0b\r\n"}},
		{ParseMAC, "", []string{"", "02:aa:00:00:00", "01:00:5e:00:00:01", "02:aa:00:00:00:0b:00:01", "0g:aa:00:00:00:0b"}},
		{ParseIPv4, "192.0.2.10", []string{"192.000.002.010", " 192.0.2.10\n"}},
		{ParseIPv4, "", []string{"192.0.2", "192.0.2.256", "192.0.2.1/24", "::1"}},
		{ParseIPv6, "2001:db8::1", []string{"2001:DB8:0:0::0001"}},
		{ParseIPv6, "", []string{"192.0.2.1", "fe80::1%eth0"}},
		{ParseHostName, "a-1.example.test", []string{"A-1.Example.TEST", "a-1.example.test.\r\n"}},
		{ParseHostName, "", []string{"", "a_b", "-a", "a..b", "42", `a" or name ~ "`, strings.Repeat("a", 64)}},
	} {
		for _, text := range test.texts {
			if got, err := test.parse(text); got != test.want || (err != nil) != (test.want == "") {
				t.Errorf("%q gives %q and %v, want %q", text, got, err, test.want)
			}
		}
	}
}
