package standin

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// yamlWidth is the column after which Ruby folds a text at its next space.
const yamlWidth = 80

var (
	// Ruby puts these in double quotes, and those that would not read back as the same text in single ones.
	startsWithSymbol = regexp.MustCompile(`^[^\pL\pN_][^"]*$`)
	needsQuotes      = regexp.MustCompile(`(?i)^$|^(true|false|yes|no|on|off|null)$|^\d[\d_]*(\.\d+)?$|^[^\pL\pN_]|: | #|[: ]$`)
)

// rubyYAML is what Foreman stores and searches of an audit's changes. A time is
// written on one line here, where Rails writes an object with its zone.
func rubyYAML(keys []string, values []any) string {
	var out strings.Builder
	out.WriteString("---\n")
	for i, key := range keys {
		writeYAML(&out, "", key+":", values[i])
	}
	return out.String()
}

// writeYAML writes a value after its label, which is a key or the dash of a list.
func writeYAML(out *strings.Builder, indent, label string, value any) {
	line, nested := indent+label, indent+"  "
	if fields := asObject(value); fields != nil {
		value = fields
	}
	switch value := value.(type) {
	case nil:
		out.WriteString(line + "\n")
	case string:
		out.WriteString(yamlText(line, nested, value) + "\n")
	case time.Time:
		out.WriteString(line + value.Format(" 2006-01-02 15:04:05.000000000 Z\n"))
	case []any:
		if len(value) == 0 {
			line += " []"
		}
		out.WriteString(line + "\n")
		for _, item := range value {
			writeYAML(out, indent, "-", item)
		}
	case object:
		if len(value) == 0 {
			line += " {}"
		}
		out.WriteString(line + "\n")
		for _, key := range slices.Sorted(maps.Keys(value)) {
			writeYAML(out, nested, key+":", value[key])
		}
	default:
		out.WriteString(line + " " + asText(value) + "\n")
	}
}

func yamlText(line, indent, text string) string {
	switch {
	case strings.Contains(strings.TrimSuffix(text, "\n"), "\n"):
		return line + " |-\n" + indent + strings.ReplaceAll(text, "\n", "\n"+indent)
	case startsWithSymbol.MatchString(text):
		text = strconv.Quote(text)
	case needsQuotes.MatchString(text):
		text = "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	var folded strings.Builder
	folded.WriteString(line)
	column := len(line)
	for i, word := range strings.Split(text, " ") {
		separator := " "
		if i > 0 && column > yamlWidth && word != "" {
			separator, column = "\n"+indent, -1
		}
		folded.WriteString(separator + word)
		column += len(separator) + len(word)
	}
	return folded.String()
}
