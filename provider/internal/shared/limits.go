package shared

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
)

const (
	// ColumnLength is how many characters Foreman stores of a name, and of most other short values.
	ColumnLength = 255

	// maxTextSize bounds one text, and all the parameters of one record. Foreman stores any size, but each read of a
	// host returns its own parameters twice and all that it inherits once, and the client limits the size of a reply.
	maxTextSize = 4 << 20
)

// encodedSize is the size in a reply, where a character such as < takes six bytes.
func encodedSize(text string) int {
	encoded, _ := json.Marshal(text) // a string always encodes
	return len(encoded) - len(`""`)
}

func tooLarge(what string, size int) error {
	return fmt.Errorf("%s %.1f MiB as JSON, and the limit is %d MiB, so that the record can still be read. Serve large data from a URL",
		what, float64(size)/(1<<20), maxTextSize>>20)
}

// ParseText accepts any text that Foreman can store and return. Its errors never quote the text.
func ParseText(text string) (string, error) {
	if strings.Contains(text, "\x00") {
		return "", errors.New("the value contains a NUL character, which Foreman cannot store. Remove it, or use base64encode")
	}
	if size := encodedSize(text); size > maxTextSize {
		return "", tooLarge("the value takes", size)
	}
	return text, nil
}

// AtMost adds a limit in characters to a parse function.
func AtMost(limit int, parse func(string) (string, error)) func(string) (string, error) {
	return func(text string) (string, error) {
		if length := utf8.RuneCountInString(strings.TrimSpace(text)); length > limit {
			return "", fmt.Errorf("the value has %d characters, and Foreman stores at most %d. Shorten it", length, limit)
		}
		return parse(text)
	}
}

// ParameterSizes checks the values of one record's parameters, each alone and all together.
type ParameterSizes struct {
	total, largest int
	largestAt      path.Path
}

// Add checks one value.
func (s *ParameterSizes) Add(at path.Path, value string, diags *diag.Diagnostics) {
	if _, err := ParseText(value); err != nil {
		diags.AddAttributeError(at, "Invalid "+at.String(), Sentence(err.Error()))
		return
	}
	size := encodedSize(value)
	s.total += size
	if size > s.largest {
		s.largest = size
		s.largestAt = at
	}
}

// CheckTotal reports too large a sum on the largest value.
func (s *ParameterSizes) CheckTotal(diags *diag.Diagnostics) {
	if s.total > maxTextSize {
		diags.AddAttributeError(s.largestAt, "Invalid "+s.largestAt.String(), Sentence(tooLarge("the parameters together take", s.total).Error()))
	}
}
