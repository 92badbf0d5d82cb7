package shared

import (
	"strings"
	"testing"
)

func TestParseStrings(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		parse               func(string) (string, error)
		text, want, wantErr string
	}{
		{ParseTrimmed, " a b\n", "a b", ""},
		{ParseNotBlank, " a ", "a", ""},
		{ParseNotBlank, " \t", "", "must not be empty"},
		{ParseWord, "eth0.7", "eth0.7", ""},
		{ParseWord, "", "", "one word"},
		{ParseWord, " eth0", "", "one word"},
		{ParseWord, "eth0,eth1", "", "one word"},
		{ParseName, " x86_64 ", "x86_64", ""},
		{ParseName, "x86 64", "", "no white space"},
		{ParseParameterKey, "terraform_build", "terraform_build", ""},
		{ParseParameterKey, strings.Repeat("é", 255), strings.Repeat("é", 255), ""},
		{ParseParameterKey, strings.Repeat("a", 256), "", "1 to 255"},
		{ParseParameterKey, "a ", "", "no white space"},
		{ParseParameterKey, "", "", "1 to 255"},
		{ParseParameterName, "terraform_build", "", "reserved"},
		{ParseParameterName, "a b", "", "no white space"},
		{ParseOneOf("IPMI", "Redfish"), " redfish", "Redfish", ""},
		{ParseOneOf("IPMI", "Redfish"), "iLO", "", `"iLO" is not one of IPMI, Redfish`},
		{ParseKnownSpelling("Grub2 UEFI"), "grub2 uefi", "Grub2 UEFI", ""},
		{ParseKnownSpelling("Grub2 UEFI"), " Other ", "Other", ""},
		{ParseURLWithScheme("http", "nfs"), "NFS://mirror.test/$arch", "NFS://mirror.test/$arch", ""},
		{ParseURLWithScheme("http", "nfs"), "mirror.test", "", "http://, nfs://"},
		{ParseURLWithoutPassword, "qemu+ssh://root@kvm.test/system", "qemu+ssh://root@kvm.test/system", ""},
		{ParseURLWithoutPassword, "http://u:hunter@proxy.test", "", "password_wo"},
		{ParseURLWithoutPassword, "http://u:hunter#2@proxy.test", "", "password_wo"},
	} {
		got, err := c.parse(c.text)
		if got != c.want || (err != nil) != (c.wantErr != "") {
			t.Errorf("%q: got %q, %v; want %q, %q", c.text, got, err, c.want, c.wantErr)
		}
		if err != nil && (!strings.Contains(err.Error(), c.wantErr) || strings.Contains(err.Error(), "hunter")) {
			t.Errorf("%q: got the error %q, want one with %q and no password", c.text, err, c.wantErr)
		}
	}
}

func TestParseConnectionSettings(t *testing.T) {
	t.Parallel()
	for text, valid := range map[string]bool{"socks5://u:p@proxy.test:1080": true, "proxy:3128": false, "ftp://u:hunter@proxy.test": false, "": false} {
		if _, err := ParseProxy(text); (err == nil) != valid || err != nil && strings.Contains(err.Error(), "hunter") {
			t.Errorf("the proxy %q gives %v", text, err)
		}
	}
	for text, valid := range map[string]bool{"1m30s": true, "30": false, "0s": false, "-1s": false} {
		if _, err := ParseDuration(text); (err == nil) != valid {
			t.Errorf("the duration %q gives %v", text, err)
		}
	}
	if _, err := ParseCertificates("ca.pem"); err == nil {
		t.Error("a path was accepted as a certificate")
	}
}
