package transport

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const maxQuote = 300

var anyURL = regexp.MustCompile(`[A-Za-z][A-Za-z0-9+.-]*://\S+`)

// Quote makes a text from the BMC safe to show in an error. BMCs repeat the values
// that they refuse, and an image's URL can hold a password or a signature.
func (c *Client) Quote(text string) string {
	text = anyURL.ReplaceAllString(text, "(URL)")
	for _, secret := range c.secrets {
		text = strings.ReplaceAll(text, secret, "(hidden)")
	}
	runes := []rune(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }), " "))
	if len(runes) > maxQuote {
		return string(runes[:maxQuote]) + "..."
	}
	return string(runes)
}

// Redact keeps secrets out of every later error. The longest is replaced first,
// so that nothing is left of one that contains another.
func (c *Client) Redact(secrets ...string) {
	c.secrets = slices.DeleteFunc(append(c.secrets, secrets...), func(secret string) bool { return secret == "" })
	slices.SortFunc(c.secrets, func(a, b string) int { return len(b) - len(a) })
}
