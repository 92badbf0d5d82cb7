package kerberos

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"

	"github.com/jcmturner/gokrb5/v8/config"
)

// mitDefaults goes before the file, which can overrule it. The library's own default is not to ask DNS for a KDC.
const mitDefaults = "[libdefaults]\ndns_lookup_kdc = true\n[rest]\n"

// unsupportedLines finds what MIT's tools accept and the library does not, such as the
// dns_canonicalize_hostname = fallback that RHEL ships. A sign-in needs none of it.
var unsupportedLines = regexp.MustCompile(`(?m)^[ \t]*(include(dir)?[ \t].*|` +
	`(dns_canonicalize_hostname|preferred_preauth_types)[ \t]*=.*|` +
	`auth_to_local_names\s*=\s*\{[^}]*\})`)

func loadSettings() (settings *config.Config, err error) {
	path := cmp.Or(os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf")
	defer func() {
		if recover() != nil {
			err = errors.New("a realm in it has a layout that cannot be parsed")
		}
		if err != nil {
			err = fmt.Errorf("the Kerberos configuration %s cannot be read: %w. Correct it, or set KRB5_CONFIG to another file", path, err)
		}
	}()
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	settings, err = config.NewFromString(mitDefaults + unsupportedLines.ReplaceAllString(string(text), ""))
	if _, skipped := errors.AsType[config.UnsupportedDirective](err); skipped {
		return settings, nil
	}
	return settings, err
}
