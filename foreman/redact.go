package foreman

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	redacted      = "(hidden)"
	maxMessageLen = 1000
	// Hiding a shorter secret would garble the message, and so give it away.
	minSecretLen = 4
)

var (
	// The database quotes whole rows, and Ruby whole objects, passwords included.
	quotedRecord = regexp.MustCompile(`(?s)(Failing row contains |#<[A-Z][\w:]* ).*`)
	cryptHash    = regexp.MustCompile(`\$\w{1,4}\$[^\s,)"']+`)
	urlPassword  = regexp.MustCompile(`(://[^/\s:@]+:)[^/\s@]+@`)
	secretKey    = regexp.MustCompile(`pass|secret|token|^otp$`)
)

func (e *Error) redact(secrets []string) {
	// A message may quote a secret with its special characters escaped, as JSON or Ruby does.
	for _, secret := range secrets {
		asJSON, _ := json.Marshal(secret) // a string always encodes
		for _, quoted := range []string{string(asJSON), strconv.Quote(secret)} {
			secrets = append(secrets, quoted[1:len(quoted)-1])
		}
	}
	// Longest first, so that a secret inside another leaves nothing of the outer one.
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	clean := func(text string) string {
		for _, secret := range secrets {
			if len(secret) >= minSecretLen {
				text = strings.ReplaceAll(text, secret, redacted)
			}
		}
		text = quotedRecord.ReplaceAllString(text, "${1}"+redacted)
		text = cryptHash.ReplaceAllString(text, redacted)
		text = urlPassword.ReplaceAllString(text, "${1}"+redacted+"@")
		if len(text) > maxMessageLen {
			text = strings.ToValidUTF8(text[:maxMessageLen], "") + "…"
		}
		return strings.Join(strings.Fields(text), " ")
	}
	e.Message = clean(e.Message)
	for _, messages := range e.Fields {
		for i, message := range messages {
			messages[i] = clean(message)
		}
	}
}

// secretsIn finds the passwords and hidden parameter values in a request body.
func secretsIn(body any) []string {
	var tree any
	encoded, _ := json.Marshal(body) // the body has been sent, so it encodes
	_ = json.Unmarshal(encoded, &tree)
	var secrets []string
	var walk func(node any)
	walk = func(node any) {
		switch node := node.(type) {
		case []any:
			for _, item := range node {
				walk(item)
			}
		case map[string]any:
			for key, value := range node {
				text, isText := value.(string)
				if isText && (secretKey.MatchString(key) && key != "password_hash" || key == "value" && node["hidden_value"] == true) {
					secrets = append(secrets, text)
				}
				walk(value)
			}
		}
	}
	walk(tree)
	return secrets
}
