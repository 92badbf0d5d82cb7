package katello

import (
	"errors"
	"regexp"
	"strings"
	"time"
)

var validLabel = regexp.MustCompile(`^[A-Za-z0-9_-]{1,128}$`)

func parseLabel(text string) (string, error) {
	if !validLabel.MatchString(text) {
		return "", errors.New("a label has up to 128 ASCII letters, digits, underscores and hyphens")
	}
	return text, nil
}

func parseKeyName(text string) (string, error) {
	if strings.Contains(text, ",") {
		return "", errors.New("remove the comma, which separates keys when a host registers")
	}
	return text, nil
}

var urlWithLogin = regexp.MustCompile(`://[^/]*@`)

func parseFeed(text string) (string, error) {
	if urlWithLogin.MatchString(text) {
		return "", errors.New("take the login out of the URL, and set upstream_username and upstream_password_wo")
	}
	return text, nil
}

func isPrivateKey(text string) bool { return strings.Contains(text, "PRIVATE KEY") }

func parsePublic(text string) (string, error) {
	if isPrivateKey(text) {
		return "", errors.New("this is a private key, which would be stored in the state. Give it as content_wo, with content_wo_version")
	}
	return text, nil
}

const syncDateLayout = "2006-01-02 15:04:05 -0700"

// parseSyncDate returns Katello's spelling, in UTC.
func parseSyncDate(text string) (string, error) {
	for _, layout := range []string{syncDateLayout, "2006-01-02 15:04:05 UTC", time.RFC3339} {
		if moment, err := time.Parse(layout, strings.TrimSpace(text)); err == nil {
			return moment.UTC().Format(syncDateLayout), nil
		}
	}
	return text, errors.New(`write a time with its zone, as in "2026-01-31 02:00:00 +0000" or "2026-01-31T02:00:00Z"`)
}

func parseDay(text string) (string, error) {
	if _, err := time.Parse(time.DateOnly, text); err != nil {
		return "", errors.New(`write a day as in "2026-01-31"`)
	}
	return text, nil
}

func parseCron(text string) (string, error) {
	if text != "" && len(strings.Fields(text)) != 5 {
		return "", errors.New(`write five fields, as in "30 2 * * 0"`)
	}
	return text, nil
}
