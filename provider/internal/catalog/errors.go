package catalog

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"terraform-provider-foreman/foreman"
)

// advised is an error with a next step that is particular to the catalog.
type advised struct {
	error
	advice string
}

func (a advised) Unwrap() error { return a.error }

// partError is the failure of a write to something under a record. The fields that
// Foreman names in it are not the record's.
type partError struct{ error }

func (p partError) Unwrap() error { return p.error }

func aboutPart(part string, err error) error {
	if err == nil {
		return nil
	}
	return partError{fmt.Errorf("%s: %w", part, err)}
}

// Foreman leaves most ids for its database to check, which fails with a 500.
var missingReference = regexp.MustCompile(`Key \((\w+)\)=\((\d+)\) is not present in table`)

// report adds an error, and its advice to the last diagnostic that it gives.
func (k *kind) report(site Site, diags *diag.Diagnostics, summary string, err error) {
	locate := k.locate
	if _, isPart := errors.AsType[partError](err); isPart {
		locate = nil
	}
	if match := missingReference.FindStringSubmatch(err.Error()); match != nil && locate != nil {
		if attribute, has := locate(match[1]); has {
			diags.AddAttributeError(attribute, summary, "Foreman has no record with the id "+match[2]+" for "+attribute.String()+". Take the id from its resource or data source.")
			return
		}
	}
	var found diag.Diagnostics
	site.AddError(&found, summary, err, locate)
	last := found[len(found)-1]
	detail := last.Detail()
	for step, has := errors.AsType[advised](err); has; step, has = errors.AsType[advised](step.error) {
		detail += "\n\n" + step.advice
	}
	diags.Append(found[:len(found)-1]...)
	if located, is := last.(diag.DiagnosticWithPath); is {
		diags.AddAttributeError(located.Path(), summary, detail)
	} else {
		diags.AddError(summary, detail)
	}
}

func mayExist(err error) error {
	return advised{err, "Foreman may have created the record, or may still do so. The request was not repeated. If the next apply finds the name taken, import the record."}
}

func withNamesakes(err error, namesakes []foreman.ID) error {
	if message := err.Error(); len(namesakes) == 1 && (strings.Contains(message, "already been taken") || strings.Contains(message, "already exists")) {
		return advised{err, fmt.Sprintf("To manage the record that is there (id %d), import it.", namesakes[0])}
	}
	return err
}

func whileInUse(err error) error {
	if errors.Is(err, foreman.ErrInvalid) && strings.Contains(err.Error(), "is used by") {
		return advised{err, "Point those records elsewhere first. If this apply was to do that, Terraform has put the deletion before it: " +
			"keep this resource for one more apply, and remove it after that."}
	}
	return err
}
