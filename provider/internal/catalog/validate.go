package catalog

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-foreman/provider/internal/record"
)

// require adds an error unless one of the attributes has a value, or may get one.
func require(config record.Values, diags *diag.Diagnostics, what string, choices ...string) {
	if !slices.ContainsFunc(choices, func(name string) bool { return !config[name].IsKnown() || config.IsFilledIn(name) }) {
		diags.AddAttributeError(path.Root(choices[0]), choices[0]+" is not set", "Foreman requires it for "+what+". Set it.")
	}
}

// matching accepts no text, and text that has the form of the pattern.
func matching(pattern, advice string) func(string) (string, error) {
	form := regexp.MustCompile(`^(?:` + pattern + `)$`)
	return func(text string) (string, error) {
		trimmed := strings.TrimSpace(text)
		if trimmed != "" && !form.MatchString(trimmed) {
			return "", errors.New(advice)
		}
		return trimmed, nil
	}
}
