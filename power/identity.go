package power

import (
	"slices"
	"strings"
)

// placeholders are what manufacturers leave in identity fields that they never filled
// in. Many machines share them, so they identify none.
var placeholders = []string{
	"", "0123456789", "123456789", "1234567890", "03000200-0400-0500-0006-000700080009", "default string",
	"n/a", "na", "none", "not available", "not specified", "system serial number", "to be filled by o.e.m.", "unknown",
}

// CleanField returns an identity field trimmed, or "" if it is a placeholder.
func CleanField(field string) string {
	field = strings.Trim(field, " \t\r\n\x00")
	lower := strings.ToLower(field)
	if slices.Contains(placeholders, lower) || strings.Trim(lower, "0-.: ") == "" || strings.Trim(lower, "f-: ") == "" {
		return ""
	}
	return field
}
