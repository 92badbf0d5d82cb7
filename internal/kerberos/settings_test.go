package kerberos

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func useSettings(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "krb5.conf")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("KRB5_CONFIG", path)
	return path
}

func TestSettingsThatMITAcceptsAreRead(t *testing.T) {
	const sound = "#top\n[libdefaults]\n#defaults\ndefault_realm = LAB.TEST\n[realms]\nLAB.TEST = {\n#realm\nkdc = 127.0.0.1:1088\n}\n"
	for _, added := range []struct {
		at, line string
		asksDNS  bool
	}{
		{"#top", "includedir /etc/krb5.conf.d/", true},
		{"#top", "module profile.so:main", true},
		{"#defaults", "include /etc/krb5.more", true},
		{"#defaults", "    dns_canonicalize_hostname = fallback", true},
		{"#defaults", "preferred_preauth_types = 17, 16", true},
		{"#defaults", "dns_lookup_kdc = false", false},
		{"#realm", "auth_to_local_names = {\n alice = root\n}", true},
		{"#realm", "v4_instance_convert = {\n mail = lab.test\n}", true},
	} {
		useSettings(t, strings.Replace(sound, added.at, added.line, 1))
		settings, err := loadSettings()
		if err != nil {
			t.Errorf("with %q: %v", added.line, err)
			continue
		}
		if defaults := settings.LibDefaults; defaults.DefaultRealm != "LAB.TEST" || defaults.DNSLookupKDC != added.asksDNS ||
			len(settings.Realms) != 1 || !slices.Equal(settings.Realms[0].KDC, []string{"127.0.0.1:1088"}) {
			t.Errorf("with %q, got %+v", added.line, settings)
		}
	}
}

func TestUnreadableSettingsAreAnErrorThatNamesTheFile(t *testing.T) {
	for text, cause := range map[string]string{
		"[libdefaults]\nforwardable = perhaps\n": "forwardable = perhaps",
		"[realms]\nLAB.TEST = { }\n":             "a realm in it",
	} {
		path := useSettings(t, text)
		if _, err := loadSettings(); err == nil || !strings.Contains(err.Error(), path) || !strings.Contains(err.Error(), cause) {
			t.Errorf("for %q, want an error with the path and %q, got %v", text, cause, err)
		}
	}
}
