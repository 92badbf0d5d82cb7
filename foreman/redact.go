package foreman

import (
	"cmp"
	"encoding/json"
	"errors"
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
	secretKey    = regexp.MustCompile(`(?i)pass|secret|token|activation_?key|^otp$`)
)

// HideIn hides secrets in what Foreman said of a request, where their keys do not show them to be secrets.
func HideIn(err error, secrets []string) {
	if failure, ok := errors.AsType[*Error](err); ok {
		failure.redact(secrets)
	}
}

func (e *Error) redact(secrets []string) {
	// A message may quote a secret with its special characters escaped, as JSON or Ruby does.
	for _, secret := range secrets {
		asJSON, _ := json.Marshal(secret) // a string always encodes
		for _, quoted := range []string{string(asJSON), strconv.Quote(secret)} {
			secrets = append(secrets, quoted[1:len(quoted)-1])
		}
	}
	clean := func(text string) string {
		text = quotedRecord.ReplaceAllString(hideSecrets(text, secrets), "${1}"+redacted)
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

// hideSecrets hides the given secrets, password hashes, and the passwords in URLs.
func hideSecrets(text string, secrets []string) string {
	// Longest first, so that a secret inside another leaves nothing of the outer one.
	for _, secret := range slices.SortedFunc(slices.Values(secrets), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		if len(secret) >= minSecretLen {
			text = hideInAnyCase(text, secret)
		}
	}
	text = cryptHash.ReplaceAllString(text, redacted)
	return urlPassword.ReplaceAllString(text, "${1}"+redacted+"@")
}

// hideInAnyCase allows for Foreman changing the letter case of a value before it quotes it.
func hideInAnyCase(text, secret string) string {
	pattern, err := regexp.Compile("(?i)" + regexp.QuoteMeta(secret))
	if err != nil { // the secret is not valid UTF-8
		return strings.ReplaceAll(text, secret, redacted)
	}
	return pattern.ReplaceAllLiteralString(text, redacted)
}

// secretsIn finds the passwords and hidden parameter values in a request body, at any depth.
func secretsIn(body any) []string {
	var tree any
	encoded, _ := json.Marshal(body) // the body has been sent, so it encodes
	_ = json.Unmarshal(encoded, &tree)
	var secrets []string
	var walk func(node any, isSecret bool)
	walk = func(node any, isSecret bool) {
		switch node := node.(type) {
		case string:
			if isSecret {
				secrets = append(secrets, node)
			}
		case []any:
			for _, item := range node {
				walk(item, isSecret)
			}
		case map[string]any:
			for key, value := range node {
				isHiddenValue := key == "value" && node["hidden_value"] == true
				// password_hash is only the name of an algorithm.
				walk(value, isSecret || isHiddenValue || secretKey.MatchString(key) && key != "password_hash")
			}
		}
	}
	walk(tree, false)
	return secrets
}
