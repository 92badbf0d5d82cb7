package inventory

import (
	"strings"
	"testing"

	"terraform-provider-foreman/power"
)

func TestMACsAsPeopleTypeThem(t *testing.T) {
	const mac = "00:0a:5e:00:53:0f"
	infiniBand := "80" + strings.Repeat(":0a", 19)
	for typed, want := range map[string]string{
		mac: mac, "00:0A:5E:00:53:0F": mac, "00-0A-5E-00-53-0F": mac, "000a.5e00.530f": mac, "000A5E00530F": mac,
		"000a5e-00530f": mac, "00 0a 5e 00 53 0f": mac, "0:a:5e:0:53:f": mac, " 00:0a:5e:00:53:0f\u00a0": mac, infiniBand: infiniBand,
		"a5e00530f": "", "00:0a:5e:00:53": "", "00:0a:5e:00:53:0f:01": "", "1.23457E+11": "", "OO:0a:5e:00:53:0f": "", "": "",
		"01:00:5e:00:53:0f": "", "192.168.100.200": "",
	} {
		if got, err := ParseMAC(typed); got != want || (err != nil) != (want == "") {
			t.Errorf("%q is %q (%v), want %q", typed, got, err, want)
		}
	}
}

func TestBMCAddressesAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string]string{
		"192.0.2.1":             "ipmi://192.0.2.1",
		" 192.0.2.1:623 ":       "ipmi://192.0.2.1",
		"192.0.2.1:6230":        "ipmi://192.0.2.1:6230",
		"192.0.2.1:443":         "redfish://192.0.2.1",
		"BMC1.Example.net":      "ipmi://bmc1.example.net",
		"2001:db8::443":         "ipmi://[2001:db8::443]",
		"[2001:db8::1]:443":     "redfish://[2001:db8::1]",
		"IPMI://192.0.2.1/":     "ipmi://192.0.2.1",
		"https://192.0.2.1":     "redfish://192.0.2.1",
		"http://192.0.2.1:8000": "redfish+http://192.0.2.1:8000",
		"foreman://":            "foreman://",
		"192.0.2.1/24":          "ipmi://192.0.2.1",
		"2001:db8::1/64":        "ipmi://[2001:db8::1]",
		"192.000.002.010":       "ipmi://192.0.2.10",

		"HTTPS://192.0.2.1:443/login.html?next=1#/home": "redfish://192.0.2.1",
		"https://192.0.2.1/redfish/v1/":                 "redfish://192.0.2.1",
		"https://192.0.2.1/redfish/v1/Systems/Node.2/":  "redfish://192.0.2.1/redfish/v1/Systems/Node.2",
		"192.0.2.1/redfish/v1/Systems/2":                "redfish://192.0.2.1/redfish/v1/Systems/2",

		"":                                 "",
		"192.0.2.010":                      "", // octal to some
		"redfish://192.0.2.1/mistake":      "",
		"ssh://192.0.2.1":                  "",
		"root:secret@192.0.2.1":            "",
		"https://root:12/secret@192.0.2.1": "",
	} {
		got, err := ParseBMC(typed, power.IPMI)
		switch {
		case want == "" && (err == nil || strings.Contains(err.Error(), "secret")):
			t.Errorf("%q is %s (%v), want an error that holds no password", typed, got, err)
		case want != "" && (err != nil || got.String() != want):
			t.Errorf("%q is %s (%v), want %s", typed, got, err, want)
		}
	}
}

func TestOnlyAPortOrASystemMakesABMCAnotherMachines(t *testing.T) {
	keyOf := func(text string) string {
		address, err := ParseBMC(text, power.Redfish)
		if err != nil {
			t.Fatal(err)
		}
		return BMCKey(address)
	}
	for typed, same := range map[string]bool{"ipmi://BMC1": true, "http://bmc1/": true, "bmc1:8443": false, "bmc1/redfish/v1/Systems/2": false} {
		if (keyOf(typed) == keyOf("bmc1")) != same {
			t.Errorf("%q has the key %q", typed, keyOf(typed))
		}
	}
	if key := keyOf("foreman://"); key != "" {
		t.Errorf("foreman:// has the key %q", key)
	}
}
