package power

import (
	"strings"
	"testing"
)

func TestSpellingsOfAnAddressAreOneAddress(t *testing.T) {
	for want, spellings := range map[string][]string{
		"ipmi://192.0.2.7":                         {"IPMI://192.0.2.7", " ipmi://192.0.2.7:623/\r\n"},
		"ipmi://[2001:db8::7]:6230":                {"ipmi://[2001:DB8:0::7]:6230"},
		"redfish://bmc-7.example.net":              {"Redfish://BMC-7.Example.NET.:443/", "redfish://bmc-7.example.net/redfish/v1/"},
		"redfish+http://bmc7/redfish/v1/Systems/A": {"redfish+http://bmc7:80/redfish/v1/systems/A/"},
	} {
		clean, err := ParseAddress(want)
		if err != nil || clean.String() != want {
			t.Errorf("%q gave %v, %v", want, clean, err)
		}
		for _, spelling := range spellings {
			if got, err := ParseAddress(spelling); err != nil || got != clean {
				t.Errorf("%q gave %v, %v", spelling, got, err)
			}
		}
	}
}

func TestBadAddressesSayWhatIsWrong(t *testing.T) {
	for text, want := range map[string]string{
		"192.0.2.7":                     "known protocol",
		"https://bmc7":                  "known protocol",
		"bmc7:623":                      "not a BMC address",
		"ipmi://":                       "neither a host name nor",
		"ipmi://192.0.2.300":            "neither a host name nor",
		"ipmi://192.0.02.7":             "neither a host name nor",
		"ipmi://bmc7:70000":             "between 1 and 65535",
		"ipmi://bmc7/1":                 "takes no path",
		"ipmi://root:SECRET@bmc7":       "must not hold a user name",
		"redfish://root:SECRET%zz@bmc7": "not a BMC address",
		"redfish://bmc7/login.html":     "must name one system",
		"redfish://bmc7?key=SECRET":     "takes no ?",
	} {
		if _, err := ParseAddress(text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}
