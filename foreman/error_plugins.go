package foreman

import (
	"net/http"
	"regexp"
)

var (
	puppetNotFound = regexp.MustCompile(`^(Override value|Smart class parameter) not found by id '`)
	// These routes raise their refusals, before they store anything.
	refusesWith500 = regexp.MustCompile(`/(override_values(/\d+)?|job_invocations)$`)
	raisedRefusal  = regexp.MustCompile(`^(?:Validation failed: |ERF42-4974 \[Foreman::Exception\]: )`)
)

// readPluginError sets the cause of the errors that Puppet and remote execution word in their own ways.
func readPluginError(failure *Error) bool {
	switch {
	case failure.Status == http.StatusNotFound && puppetNotFound.MatchString(failure.Message):
		failure.Cause = ErrNotFound
	case failure.Status == http.StatusInternalServerError && refusesWith500.MatchString(failure.Path) && raisedRefusal.MatchString(failure.Message):
		failure.Cause = ErrInvalid
		failure.Message = raisedRefusal.ReplaceAllString(failure.Message, "")
	default:
		return false
	}
	return true
}
