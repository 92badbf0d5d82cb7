package shared

import (
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"terraform-provider-foreman/internal/marker"
)

// Each Parse function returns a value in the form that Foreman stores, or an error that
// says what to write instead. ParsedBy turns one into a validator.

const maxParameterName = 255

// ParameterTypes are the types to which Foreman can cast a parameter. The first is the default.
var ParameterTypes = []string{"string", "boolean", "integer", "real", "array", "hash", "yaml", "json"}

// ParseTrimmed accepts any text, and trims it as Foreman does.
func ParseTrimmed(text string) (string, error) { return strings.TrimSpace(text), nil }

// ParseNotBlank is ParseTrimmed for a value that cannot be empty.
func ParseNotBlank(text string) (string, error) {
	trimmed := strings.TrimSpace(text)
	if trimmed == "" {
		return "", errors.New("the value must not be empty")
	}
	return trimmed, nil
}

// ParseWord accepts a word that can be an element of a comma-separated list. It does not trim.
func ParseWord(text string) (string, error) {
	if text == "" || strings.ContainsFunc(text, unicode.IsSpace) || strings.Contains(text, ",") {
		return "", fmt.Errorf("%q must be one word, with no space or comma", text)
	}
	return text, nil
}

// ParseName trims a name, and rejects white space inside it.
func ParseName(text string) (string, error) {
	trimmed := strings.TrimSpace(text)
	if strings.ContainsFunc(trimmed, unicode.IsSpace) {
		return "", errors.New("Foreman allows no white space in this name")
	}
	return trimmed, nil
}

// ParseParameterKey accepts the name of a parameter as the key of a map, which cannot be trimmed.
func ParseParameterKey(name string) (string, error) {
	if name == "" || utf8.RuneCountInString(name) > maxParameterName || strings.ContainsFunc(name, unicode.IsSpace) {
		return "", fmt.Errorf("%q is not a parameter name: it needs 1 to %d characters, and no white space", name, maxParameterName)
	}
	return name, nil
}

// ParseParameterName is ParseParameterKey, and also rejects the names that the provider reserves on hosts.
func ParseParameterName(name string) (string, error) {
	if marker.IsReserved(name) {
		return "", fmt.Errorf("the parameter %s is reserved: the provider stores its own data there. Choose another name", name)
	}
	return ParseParameterKey(name)
}

// ParseOneOf accepts the choices in any letter case, and returns the spelling that is given here.
func ParseOneOf(choices ...string) func(string) (string, error) {
	spell := ParseKnownSpelling(choices...)
	return func(text string) (string, error) {
		if choice, _ := spell(text); slices.Contains(choices, choice) {
			return choice, nil
		}
		return "", fmt.Errorf("%q is not one of %s", text, strings.Join(choices, ", "))
	}
}

// ParseKnownSpelling is ParseOneOf for a list that plugins and later releases extend: other text is only trimmed.
func ParseKnownSpelling(known ...string) func(string) (string, error) {
	return func(text string) (string, error) {
		trimmed := strings.TrimSpace(text)
		if index := slices.IndexFunc(known, func(one string) bool { return strings.EqualFold(one, trimmed) }); index >= 0 {
			return known[index], nil
		}
		return trimmed, nil
	}
}

// ParseURLWithScheme checks only the scheme, because the rest may hold Foreman's variables, such as $arch.
func ParseURLWithScheme(schemes ...string) func(string) (string, error) {
	return func(text string) (string, error) {
		trimmed := strings.TrimSpace(text)
		scheme, _, _ := strings.Cut(trimmed, "://")
		if !slices.Contains(schemes, strings.ToLower(scheme)) {
			return "", fmt.Errorf("write a URL that starts with one of %s://", strings.Join(schemes, "://, "))
		}
		return trimmed, nil
	}
}

// ParseURLWithoutPassword is for a URL next to a password_wo attribute.
func ParseURLWithoutPassword(text string) (string, error) {
	trimmed := strings.TrimSpace(text)
	hasPassword := strings.Contains(trimmed, "@") // special characters in a password can make url.Parse fail
	if parsed, err := url.Parse(trimmed); err == nil {
		_, hasPassword = parsed.User.Password()
	}
	if hasPassword {
		return "", errors.New("the URL must not contain a password, because it is stored in the state. Set password_wo instead")
	}
	return trimmed, nil
}

// ParseCertificates accepts one or more PEM certificates.
func ParseCertificates(pem string) (*x509.CertPool, error) {
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM([]byte(pem)) {
		return nil, errors.New(`the value contains no PEM certificate. Give the text itself, as in file("ca.pem"), not a path`)
	}
	return pool, nil
}

// ParseProxy accepts the URL of an HTTP or SOCKS proxy. Its error does not quote the URL, which may contain a password.
func ParseProxy(text string) (*url.URL, error) {
	proxy, err := url.Parse(strings.TrimSpace(text))
	if err != nil || proxy.Hostname() == "" || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, proxy.Scheme) {
		return nil, errors.New("write the proxy as http://HOST:PORT, https://HOST:PORT or socks5://HOST:PORT")
	}
	return proxy, nil
}

// ParseDuration accepts a positive duration.
func ParseDuration(text string) (time.Duration, error) {
	duration, err := time.ParseDuration(text)
	if err != nil || duration <= 0 {
		return 0, errors.New(`write a duration with its unit, such as "30s" or "5m"`)
	}
	return duration, nil
}
