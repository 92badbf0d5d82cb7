package inventory

import (
	"encoding/csv"
	"errors"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns the text of a file in any of the encodings in which Excel saves one.
func Decode(content []byte) (string, error) {
	// charset.NewReader is not used, because it judges by the first 1,024 bytes and garbles UTF-8 that starts later.
	var unmarked encoding.Encoding = charmap.Windows1252
	if utf8.Valid(content) {
		unmarked = unicode.UTF8
	}
	text, _, err := transform.String(unicode.BOMOverride(unmarked.NewDecoder()), string(content))
	return text, err
}

// row is a record of the file, numbered as a spreadsheet shows it.
type row struct {
	number int
	// cells are trimmed, and nil if a quote is not closed.
	cells []string
}

var (
	separators = []rune{',', ';', '\t', '|'}
	lineEnd    = regexp.MustCompile(`\r+\n?`)
	// invisible leaves out the two joiners, which are part of emoji and of some scripts.
	invisible = regexp.MustCompile(`[^\P{Cf}\x{200C}\x{200D}]`)
)

// splitRows keeps blank rows, which encoding/csv would skip without counting them.
func splitRows(text string, separator rune) []row {
	text = lineEnd.ReplaceAllString(invisible.ReplaceAllString(text, ""), "\n")
	var rows []row
	for text != "" {
		line, afterLine, _ := strings.Cut(text, "\n")
		cells, length, err := readRecord(text, separator, false)
		switch {
		case line == "":
			cells, text = []string{""}, afterLine
		case err != nil:
			cells, text = readTypedLine(line, separator), afterLine
		default:
			text = text[length:]
		}
		rows = append(rows, row{number: len(rows) + 1, cells: cells})
	}
	return rows
}

// readTypedLine allows what people type: spaces after a closing quote, and an inch sign. It gets
// one line, since a lenient reader would let a stray quote swallow the machines below it.
func readTypedLine(line string, separator rune) []string {
	padding := regexp.MustCompile(`" +(` + regexp.QuoteMeta(string(separator)) + `|$)`)
	line = padding.ReplaceAllString(line, `"$1`)
	cells, _, err := readRecord(line, separator, false)
	if errors.Is(err, csv.ErrBareQuote) {
		cells, _, err = readRecord(line+"\n", separator, true)
	}
	if err != nil {
		return nil
	}
	return cells
}

func readRecord(text string, separator rune, lazyQuotes bool) (cells []string, length int64, err error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.LazyQuotes = separator, lazyQuotes
	reader.TrimLeadingSpace = separator != '\t' // it would trim empty cells away
	cells, err = reader.Read()
	for index, cell := range cells {
		if lazyQuotes && strings.Contains(cell, "\n") {
			return nil, 0, csv.ErrQuote
		}
		cells[index] = strings.TrimSpace(strings.Trim(cell, "\u200c\u200d"))
	}
	return cells, reader.InputOffset(), err
}
