package catalog

import (
	"context"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
)

// suggested takes any text, and gives the known ones Foreman's own letter case.
// It is for lists that plugins and releases add to.
func suggested(name, doc string, known ...string) *scalar[string] {
	return text(name, doc+", such as "+quoted(known)+".").cleanedBy(spelledAs(known))
}

// choice takes one of a closed list, in any letter case.
func choice(name, doc string, choices ...string) *scalar[string] {
	spell := spelledAs(choices)
	return text(name, doc+": "+quoted(choices)+".").cleanedBy(spell).checkedBy(func(value string) string {
		if value != "" && !slices.Contains(choices, spell(value)) {
			return "Write " + strings.ReplaceAll(quoted(choices), "`", `"`) + "."
		}
		return ""
	})
}

func spelledAs(known []string) func(string) string {
	return func(value string) string {
		value = strings.TrimSpace(value)
		if index := slices.IndexFunc(known, func(one string) bool { return strings.EqualFold(one, value) }); index >= 0 {
			return known[index]
		}
		return value
	}
}

// quoted lists alternatives for a description.
func quoted(words []string) string {
	last := len(words) - 1
	if last == 0 {
		return "`" + words[0] + "`"
	}
	return "`" + strings.Join(words[:last], "`, `") + "` or `" + words[last] + "`"
}

// address is an IPv4 or IPv6 address, which Foreman stores in its shortest form.
func address(name, doc string) *scalar[string] {
	return text(name, doc).cleanedBy(func(value string) string {
		if parsed, ok := parseAddress(value); ok {
			return parsed.String()
		}
		return strings.TrimSpace(value)
	}).checkedBy(func(value string) string {
		if _, ok := parseAddress(value); !ok && value != "" {
			return "Write an address such as 192.0.2.1 or 2001:db8::1, with no prefix length."
		}
		return ""
	})
}

// parseAddress reads the leading zeros of an IPv4 address as padding, as Foreman does.
func parseAddress(value string) (netip.Addr, bool) {
	parts := strings.Split(strings.TrimSpace(value), ".")
	for i, part := range parts {
		for len(parts) == 4 && len(part) > 1 && part[0] == '0' {
			part = part[1:]
		}
		parts[i] = part
	}
	parsed, err := netip.ParseAddr(strings.Join(parts, "."))
	return parsed, err == nil && parsed.Zone() == ""
}

var urlPassword = regexp.MustCompile(`(://[^/:]*:)[^/]+@`)

// endpoint is a URL, with or without a final slash. A password that someone else has put in it stays out of the state.
func endpoint(name, doc string) *scalar[string] {
	f := text(name, doc)
	f.essence = func(value string) string { return strings.TrimRight(value, "/") }
	f.masked = func(value string) string { return urlPassword.ReplaceAllString(value, "${1}xxxxx@") }
	return f
}

// withScheme wants a URL that starts with one of the schemes.
func withScheme(schemes ...string) textRule {
	return func(value string) string {
		scheme, _, _ := strings.Cut(strings.TrimSpace(value), "://")
		if !slices.Contains(schemes, strings.ToLower(scheme)) {
			return "Write a URL that starts with " + strings.Join(schemes, "://, ") + "://."
		}
		return ""
	}
}

// withoutPassword keeps a password out of the state where it has an attribute of its own.
func withoutPassword(value string) string {
	hasPassword := strings.Contains(value, "@") // a password's odd characters can make the URL unreadable
	if parsed, err := url.Parse(strings.TrimSpace(value)); err == nil {
		_, hasPassword = parsed.User.Password()
	}
	if hasPassword {
		return "The URL must not hold a password, because it is kept in the state. Give it as password_wo."
	}
	return ""
}

// script is the text of a template. Foreman drops its carriage returns, and
// editors differ about a final newline.
func script(name, doc string) *scalar[string] {
	f := newScalar[string](name, doc+" Line endings and a final newline make no difference.")
	f.essence = func(value string) string { return strings.TrimRight(strings.ReplaceAll(value, "\r", ""), "\n") }
	return f.required()
}

// textRule returns what is wrong with a value and how to mend it, or "".
type textRule func(value string) string

func (textRule) Description(context.Context) string               { return "must be well formed" }
func (r textRule) MarkdownDescription(ctx context.Context) string { return r.Description(ctx) }

func (r textRule) ValidateString(_ context.Context, req validator.StringRequest, resp *validator.StringResponse) {
	if req.ConfigValue.IsNull() || req.ConfigValue.IsUnknown() {
		return
	}
	if problem := r(req.ConfigValue.ValueString()); problem != "" {
		resp.Diagnostics.AddAttributeError(req.Path, "Invalid "+req.Path.String(), problem)
	}
}

func notBlank(value string) string {
	if strings.TrimSpace(value) == "" {
		return "It must not be empty."
	}
	return ""
}

func oneWord(value string) string {
	if strings.ContainsFunc(strings.TrimSpace(value), unicode.IsSpace) {
		return "Foreman allows no white space in this name."
	}
	return ""
}
