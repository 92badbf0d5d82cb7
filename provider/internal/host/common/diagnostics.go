package common

import (
	"cmp"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-foreman/provider/internal/host/field"
)

// AttributeError is a failure that one attribute caused.
type AttributeError struct {
	Path path.Path
	Err  error
}

func (e *AttributeError) Error() string { return e.Err.Error() }
func (e *AttributeError) Unwrap() error { return e.Err }

// Invalid adds an error about the configuration of one attribute.
func Invalid(diags *diag.Diagnostics, at path.Path, format string, args ...any) {
	diags.AddAttributeError(at, "Invalid "+at.String(), fmt.Sprintf(format, args...))
}

// ReportMismatches adds an error for each change that Foreman accepted but does not show.
func ReportMismatches(diags *diag.Diagnostics, summary string, mismatches []field.Mismatch) {
	for _, mismatch := range mismatches {
		advice := cmp.Or(mismatch.Advice, "Check Foreman's production.log for the cause.")
		diags.AddAttributeError(mismatch.Path, summary, fmt.Sprintf("Foreman accepted %s, but read back %s.\n\n%s", mismatch.Path, mismatch.Actual, advice))
	}
}

// Foreman copies a host group's medium even to an unmanaged host, and then requires it to belong to that host's operating system.
const (
	ForeignMediumText   = "must belong to host's operating system"
	ForeignMediumAdvice = "A host with no medium takes its host group's, and facts set a host's operating system. " +
		"Add that operating system to the medium's operatingsystem_ids, or use a host group that has no medium."
)
