package record

import (
	"errors"
	"net/netip"
	"regexp"
	"strings"

	"terraform-provider-foreman/provider/internal/shared"
)

// String is a LongString for one of Foreman's short columns.
func String(name, description string) *Scalar[string] {
	return ShortString(name, description, shared.ColumnLength)
}

// ShortString is a LongString of at most so many characters.
func ShortString(name, description string, limit int) *Scalar[string] {
	return LongString(name, description).ValidatedBy(shared.AtMost(limit, shared.ParseTrimmed))
}

// LongString is trimmed, as Foreman trims it.
func LongString(name, description string) *Scalar[string] {
	return ExactString(name, description).NormalizedBy(strings.TrimSpace)
}

// ExactString keeps its white space.
func ExactString(name, description string) *Scalar[string] {
	return newScalar[string](name, description).ValidatedBy(shared.ParseText)
}

// Choice is one of a closed list, in any letter case. The list ends its description.
func Choice(name, description string, choices ...string) *Scalar[string] {
	parse := shared.ParseOneOf(choices...)
	return String(name, description+": "+alternatives(choices, "`")+".").NormalizedBy(SpelledAs(choices...)).
		ValidatedBy(func(text string) (string, error) {
			if text == "" { // it means the same as null
				return "", nil
			}
			return parse(text)
		})
}

// OpenChoice is Choice for a list that plugins and later releases extend, so it accepts any text.
func OpenChoice(name, description string, known ...string) *Scalar[string] {
	return String(name, description+", such as "+alternatives(known, "`")+".").NormalizedBy(SpelledAs(known...))
}

// SpelledAs is a normalizer that gives the known values Foreman's letter case, and trims the rest.
func SpelledAs(known ...string) func(string) string {
	parse := shared.ParseKnownSpelling(known...)
	return func(text string) string {
		spelled, _ := parse(text) // it accepts any text
		return spelled
	}
}

// IPAddress is an IPv4 or IPv6 address, which Foreman stores in its shortest form.
func IPAddress(name, description string) *Scalar[string] {
	return String(name, description).NormalizedBy(func(text string) string {
		if address, ok := ParseIP(text); ok {
			return address.String()
		}
		return strings.TrimSpace(text)
	}).ValidatedBy(func(text string) (string, error) {
		if _, ok := ParseIP(text); !ok && text != "" {
			return "", errors.New("write an address such as 192.0.2.1 or 2001:db8::1, with no prefix length")
		}
		return text, nil
	})
}

// ParseIP reads the leading zeros of an IPv4 address as padding, as Foreman does.
func ParseIP(text string) (netip.Addr, bool) {
	parts := strings.Split(strings.TrimSpace(text), ".")
	for i, part := range parts {
		for len(parts) == 4 && len(part) > 1 && part[0] == '0' {
			part = part[1:]
		}
		parts[i] = part
	}
	address, err := netip.ParseAddr(strings.Join(parts, "."))
	return address, err == nil && address.Zone() == ""
}

var urlPassword = regexp.MustCompile(`(://[^/:]*:)[^/]+@`)

// URL ignores a trailing slash. A password that was added to it in Foreman stays out of the state.
func URL(name, description string) *Scalar[string] {
	f := ExactURL(name, description)
	f.comparisonKey = func(text string) string { return strings.TrimRight(text, "/") }
	return f
}

// ExactURL is URL for an address in which a trailing slash counts.
func ExactURL(name, description string) *Scalar[string] {
	f := String(name, description)
	f.redact = func(text string) string { return urlPassword.ReplaceAllString(text, "${1}xxxxx@") }
	return f
}

// TemplateText is required. Foreman drops its carriage returns, and editors disagree about a final newline.
func TemplateText(name, description string) *Scalar[string] {
	f := ExactString(name, description+" Line endings and a final newline make no difference.")
	f.comparisonKey = func(text string) string { return strings.TrimRight(strings.ReplaceAll(text, "\r", ""), "\n") }
	return f.Required()
}
