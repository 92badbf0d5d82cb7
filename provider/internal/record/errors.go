package record

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/shared"
)

// nestedError is the failure of a nestedWrite. The fields that Foreman names in it are not the record's.
type nestedError struct{ error }

func (n nestedError) Unwrap() error { return n.error }

func wrapNested(what string, err error) error {
	if err == nil {
		return nil
	}
	return nestedError{fmt.Errorf("%s: %w", what, err)}
}

// Foreman leaves most ids for its database to check, which fails with a 500.
var foreignKeyViolation = regexp.MustCompile(`Key \((\w+)\)=\((\d+)\) is not present in table`)

// addError is shared.AddError with the kind's attributes.
func (k *Kind) addError(diags *diag.Diagnostics, summary string, err error) {
	if _, isNested := errors.AsType[nestedError](err); isNested {
		shared.AddError(diags, summary, err, nil)
		return
	}
	if match := foreignKeyViolation.FindStringSubmatch(err.Error()); match != nil {
		if attribute, found := k.attributeFor(match[1]); found {
			diags.AddAttributeError(attribute, summary,
				"Foreman has no record with the id "+match[2]+" for "+attribute.String()+". Take the id from its resource or data source.")
			return
		}
	}
	shared.AddError(diags, summary, err, k.attributeFor)
}

func explainUnknownCreate(err error) error {
	return shared.WithNextStep(err, "Foreman may have created the record, or may still do so. The request was not repeated. "+
		"If the next apply finds the name taken, import the record.")
}

func explainNameTaken(err error, sameName []foreman.ID) error {
	isTaken := strings.Contains(err.Error(), "already been taken") || strings.Contains(err.Error(), "already exists")
	if isTaken && len(sameName) == 1 {
		return shared.WithNextStep(err, fmt.Sprintf("To manage the existing record (id %d), import it.", sameName[0]))
	}
	return err
}

func explainInUse(err error) error {
	if errors.Is(err, foreman.ErrInvalid) && strings.Contains(err.Error(), "is used by") {
		return shared.WithNextStep(err, "Change those records to use another one first. If this apply was meant to do that, "+
			"Terraform ordered the deletion before it: keep this resource for one more apply, then remove it.")
	}
	return err
}
