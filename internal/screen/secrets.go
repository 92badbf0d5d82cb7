package screen

import (
	"net/url"
	"regexp"
	"strings"
	"unicode"
)

const (
	// Hiding a shorter secret would garble the screen, and so give it away.
	shortestSecret = 4
	// shortestPart is how much of a longer secret is recognized, when the rest has scrolled off or been overwritten.
	shortestPart = 8
)

// tokenInURL finds a build token that the caller does not know, such as that of an earlier build.
var tokenInURL = regexp.MustCompile(`token=([0-9a-f-]{8,36})`)

// isLayout is true of what a line break or a dialog's frame can put in the middle of a secret.
func isLayout(character rune) bool {
	const firstBoxDrawing, lastBlockElement = '\u2500', '\u259f'
	return unicode.IsSpace(character) || character == '|' || character >= firstBoxDrawing && character <= lastBlockElement
}

func withoutLayout(text string) string {
	return strings.Join(strings.FieldsFunc(text, isLayout), "")
}

// hide replaces each character of a secret with an asterisk, which keeps the layout.
func hide(text string, secrets []string) string {
	joined := withoutLayout(text)
	hidden := make([]bool, len(joined))
	mark := func(start, end int) {
		for i := start; i < end; i++ {
			hidden[i] = true
		}
	}
	for part := range partsOf(secrets) {
		for start := range len(joined) {
			if strings.HasPrefix(joined[start:], part) {
				mark(start, start+len(part))
			}
		}
	}
	for _, match := range tokenInURL.FindAllStringSubmatchIndex(joined, -1) {
		mark(match[2], match[3])
	}

	var result strings.Builder
	position := 0
	for _, character := range text {
		shown := string(character)
		if !isLayout(character) {
			size := len(shown)
			if hidden[position] {
				shown = "*"
			}
			position += size
		}
		result.WriteString(shown)
	}
	return result.String()
}

// partsOf returns every run of shortestPart characters in the secrets, as they are and as a URL holds them.
func partsOf(secrets []string) map[string]bool {
	parts := map[string]bool{}
	for _, secret := range secrets {
		for _, spelling := range []string{secret, url.QueryEscape(secret)} {
			characters := []rune(withoutLayout(spelling))
			size := min(len(characters), shortestPart)
			for start := 0; size >= shortestSecret && start+size <= len(characters); start++ {
				parts[string(characters[start:start+size])] = true
			}
		}
	}
	return parts
}
