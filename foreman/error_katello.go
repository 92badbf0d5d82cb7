package foreman

import (
	"cmp"
	"encoding/json"
	"net/http"
	"path"
	"regexp"
	"strings"
)

// katelloError has its text in displayMessage up to Katello 4.21, and in message from 5.0.
type katelloError struct {
	DisplayMessage string `json:"displayMessage"`
	Message        string `json:"message"`
	// Errors is a list of texts, or for a failed validation an object by attribute.
	Errors json.RawMessage `json:"errors"`
}

// katelloNotFound captures the id in each of Katello's wordings.
var katelloNotFound = regexp.MustCompile(`^Could(?:n't| not) find [^0-9]*?(\d+)`)

// Katello raises these before any work, whatever status they then get.
var (
	katelloBusy    = regexp.MustCompile(`Required lock is already taken|Please wait for |version already exists with the same major`)
	katelloRefusal = regexp.MustCompile(`^(Cannot (delete|remove|publish) |Repository cannot be deleted|Do not include the username)`)
)

// readKatelloError fills in a failure if the reply has Katello's form, and reports whether it has.
func readKatelloError(failure *Error, reply response) bool {
	var body katelloError
	_ = json.Unmarshal(reply.body, &body) // another shape leaves it empty
	message := cmp.Or(body.DisplayMessage, body.Message)
	if reply.status < http.StatusBadRequest || message == "" || body.Errors == nil {
		return false
	}
	failure.Message = strings.TrimSpace(message)
	_ = json.Unmarshal(body.Errors, &failure.Fields) // a list only repeats the message
	switch {
	case reply.status == http.StatusNotFound && isAboutOwnRecord(message, failure.Path):
		failure.Cause = ErrNotFound
	case strings.Contains(message, "not recognized for searching"):
		failure.Cause = ErrInvalid
	case reply.status == http.StatusForbidden:
		failure.Cause = ErrForbidden
	case katelloBusy.MatchString(message):
		failure.Cause = ErrBusy
	case katelloRefusal.MatchString(message):
		failure.Cause = ErrInvalid
	// Most are refusals from before any work, but nothing in the reply says so.
	case reply.status >= http.StatusInternalServerError:
		failure.Cause = ErrServer
		failure.outcomeUnknown = true
		failure.mayStillRun = strings.Contains(message, "foreman_tasks_sync_task_timeout")
	default:
		failure.Cause = ErrInvalid
	}
	return true
}

// hostRoute matches the routes whose exceptions Katello words in place of Foreman, from 4.15.
var hostRoute = regexp.MustCompile(`^/api/hosts/(\d+)`)

// isAboutOwnRecord tells a 404 for the record of a path from one for an organization or another record that the request only names.
func isAboutOwnRecord(message, requested string) bool {
	missing := katelloNotFound.FindStringSubmatch(message)
	if host := hostRoute.FindStringSubmatch(requested); host != nil {
		// The exception has no text of its own if the account sees no host at all.
		return message == "ActiveRecord::RecordNotFound" || missing != nil && missing[1] == host[1] && strings.Contains(missing[0], "Host::")
	}
	return missing != nil && missing[1] == path.Base(requested)
}
