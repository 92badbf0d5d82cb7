package foreman

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// errorBody covers the several shapes of Foreman's errors.
type errorBody struct {
	Error   json.RawMessage     `json:"error"` // an errorDetail, or text
	Message string              `json:"message"`
	Errors  map[string][]string `json:"errors"`
}

type errorDetail struct {
	Message            string              `json:"message"`
	Errors             map[string][]string `json:"errors"`
	FullMessages       []string            `json:"full_messages"`
	MissingPermissions []string            `json:"missing_permissions"`
}

var recordNotFound = regexp.MustCompile(`^Resource \S+ not found by id '`)

// unsupportedVersion is the API version that a reply names, unless that is the one which this client speaks.
func (r response) unsupportedVersion() string {
	if version := r.header.Get("Foreman_api_version"); version != "2" {
		return version
	}
	return ""
}

// errorIn returns the error that a reply carries, whatever its status, or nil.
func (c *Client) errorIn(req request, reply response) error {
	// Parts of another shape, and bodies that are not JSON, leave these empty.
	var body errorBody
	var detail errorDetail
	var text string
	_ = json.Unmarshal(reply.body, &body)
	_ = json.Unmarshal(body.Error, &detail)
	_ = json.Unmarshal(body.Error, &text)

	failure := req.fail(reply.status, nil, cmp.Or(strings.Join(detail.FullMessages, "; "), detail.Message, body.Message, text))
	failure.Fields = detail.Errors
	failure.MissingPermissions = detail.MissingPermissions
	switch status, version := reply.status, reply.unsupportedVersion(); {
	case version != "":
		failure.Cause = ErrNotForeman
		failure.Message = fmt.Sprintf("the server speaks version %q", version)
		failure.outcomeUnknown = true
	case status < http.StatusMultipleChoices && detail.Message == "":
		return nil
	case status >= http.StatusMultipleChoices && status < http.StatusBadRequest:
		target, _, _ := strings.Cut(reply.header.Get("Location"), "?")
		failure.Cause = ErrNotForeman
		failure.Message = "the server redirects to " + target
	case status == http.StatusUnauthorized:
		failure.Cause = ErrLogin
	case status == http.StatusProxyAuthRequired:
		failure.Cause = ErrUnreachable
		failure.Message = "the proxy wants a user name and a password in its URL, or refuses those"
	case readKatelloError(failure, reply):
	case readPluginError(failure):
	case status == http.StatusForbidden:
		failure.Cause = ErrForbidden
		failure.Message = cmp.Or(strings.Join(detail.MissingPermissions, " or "), failure.Message)
	case status == http.StatusNotFound && recordNotFound.MatchString(detail.Message):
		failure.Cause = ErrNotFound
	case status == http.StatusNotFound && detail.Message == "" && body.Message == "":
		failure.Cause = ErrNotForeman
		failure.Message = "there is no such route under " + c.config.URL.String()
	case status == http.StatusUnprocessableEntity && body.Error == nil && body.Errors != nil:
		failure.Cause = ErrAfterSave
		failure.outcomeUnknown = true
		failure.Message = strings.Join(slices.Concat(slices.Collect(maps.Values(body.Errors))...), "; ")
	case status >= http.StatusInternalServerError:
		failure.Cause = ErrServer
		failure.outcomeUnknown = true
		failure.Message = cmp.Or(failure.Message, http.StatusText(status))
	default:
		failure.Cause = ErrInvalid
	}
	failure.redact(append(secretsIn(req.body), c.config.Password))
	return failure
}

// unexpectedReply is a successful status with a body that cannot be used.
func unexpectedReply(req request, status int, message string) *Error {
	failure := req.fail(status, ErrNotForeman, message)
	failure.outcomeUnknown = true
	return failure
}
