package foreman

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// trimmedNotice is what Foreman appends to a log of which it has kept only the first 64 KiB.
const trimmedNotice = "\n\nOutput trimmed"

// secretName matches the name of an option or a variable that holds a secret.
const secretName = `[\w.-]*(?:password|passwd|passphrase|_pass|_pw|secret|token|(?:activation|api|access|private)[_-]?keys?|otp)`

// secretValue is a quoted text or a word.
const secretValue = `(?:"[^"\n]*"|'[^'\n]*'|[^\s&"']+)`

var (
	terminalEscape = regexp.MustCompile(`\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~])`)
	privateKey     = regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|$)`)
	// Each of these has the text before the secret as its first group.
	labelledSecrets = []*regexp.Regexp{
		regexp.MustCompile(`(?i)(\b(?:authorization: *(?:basic|token)|bearer) +)[^\s"']+`),
		regexp.MustCompile(`(?i)(` + secretName + `["']? *[=:] *)` + secretValue),
		regexp.MustCompile(`(?i)(--` + secretName + ` +)` + secretValue),
		regexp.MustCompile(`(\brootpw +(?:--\S+ +)*)` + secretValue),
		regexp.MustCompile(`(\bcurl\b[^\n]*? (?:-u|--user)[ =]*["']?[^\s:]+:)[^\s"']+`),
		regexp.MustCompile(`(\bpassword password +)\S+`), // a line of a preseed file
		regexp.MustCompile(`(\becho +["']?[\w-]+:)[^\n|]+(\| *(?:\S*/)?chpasswd)`),
	}
)

// InstallerLog is what an installer sent with its report of a failure.
type InstallerLog struct {
	// Text has no control characters but newlines, and none of the secrets that could be recognized.
	Text string
	// Trimmed is true if Foreman dropped the end of a long log.
	Trimmed bool
}

// InstallerLog returns the log of the host's last failed install, which the API shows only in the audits.
// It is empty if they hold none. The given secrets are hidden, besides the client's own. It needs view_audit_logs.
func (c *Client) InstallerLog(ctx context.Context, host ID, secrets []string) (InstallerLog, error) {
	search := "action = update and type = host and auditable_id = " + host.String() + " and " + term("changes", "~", "build_errors")
	query := url.Values{"search": {search}, "order": {"id DESC"}, "per_page": {"3"}}
	page, err := get[struct {
		Results []audit `json:"results"`
	}](ctx, c, route("audits"), query)
	if err != nil {
		return InstallerLog{}, err
	}
	// The search also finds a comment that mentions the column.
	for _, row := range page.Results {
		var changes struct {
			BuildErrors *[2]string `json:"build_errors"`
		}
		if err := json.Unmarshal(row.Changes, &changes); err != nil {
			return InstallerLog{}, fmt.Errorf("%w: audit %d: %s", ErrNotForeman, row.ID, describeJSONError(err))
		}
		if changes.BuildErrors != nil {
			text, trimmed := strings.CutSuffix(changes.BuildErrors[1], trimmedNotice)
			return InstallerLog{cleanLog(text, slices.Concat(secrets, c.Secrets())), trimmed}, nil
		}
	}
	return InstallerLog{}, nil
}

// cleanLog removes control characters first, since one could split a secret.
func cleanLog(text string, secrets []string) string {
	text = terminalEscape.ReplaceAllString(text, "")
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\t", " ").Replace(text)
	text = strings.Map(func(r rune) rune {
		if r != '\n' && !unicode.IsGraphic(r) {
			return -1
		}
		return r
	}, text)
	return strings.TrimSpace(HideLabelledSecrets(hideSecrets(text, secrets)))
}

// HideLabelledSecrets hides what an installer's output itself shows to be a secret, such as the value after password=.
func HideLabelledSecrets(text string) string {
	text = privateKey.ReplaceAllString(text, redacted)
	for _, pattern := range labelledSecrets {
		text = pattern.ReplaceAllString(text, "${1}"+redacted+"${2}")
	}
	return text
}
