// Package screen renders what a machine prints on its serial console as a terminal would show it.
// Firmware and installers draw by moving the cursor, so the last lines of their output say little.
package screen

import (
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// Screen is a terminal that is only looked at. Its memory does not grow with the output.
// The zero value is a blank screen, and is safe for concurrent use.
type Screen struct {
	mu       sync.Mutex
	terminal *terminal
	// partial is the start of a UTF-8 character that the next write may complete.
	partial    []byte
	lastOutput time.Time
}

// Write takes any bytes, and never fails. It reads those that are not UTF-8 as code page 437, in which a BIOS draws its frames.
func (s *Screen) Write(output []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(output) > 0 {
		s.lastOutput = time.Now()
	}
	rest := append(s.partial, output...)
	for utf8.FullRune(rest) {
		character, size := utf8.DecodeRune(rest)
		if character == utf8.RuneError && size == 1 {
			character = charmap.CodePage437.DecodeByte(rest[0])
		}
		s.draw(character)
		rest = rest[size:]
	}
	s.partial = append([]byte(nil), rest...)
	return len(output), nil
}

// draw starts again with a blank screen if the emulator panics, which must not end an apply.
func (s *Screen) draw(character rune) {
	defer func() {
		if recover() != nil {
			s.terminal = nil
		}
	}()
	if s.terminal == nil {
		s.terminal = newTerminal()
	}
	s.terminal.put(character)
}

// LastOutput is when the machine last printed something, or zero if it never has.
func (s *Screen) LastOutput() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lastOutput
}

// Lines returns the screen as plain text with the secrets hidden. It leaves out
// blank lines at the top and the bottom, and shows several in a row as one.
func (s *Screen) Lines(secrets []string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.terminal == nil {
		return nil
	}
	text := strings.Map(func(character rune) rune {
		if character != '\n' && !unicode.IsPrint(character) {
			return ' '
		}
		return character
	}, s.terminal.String())
	var lines []string
	afterBlank := false
	for line := range strings.Lines(hide(text, secrets)) {
		line = strings.TrimRight(line, " \n")
		if line != "" && afterBlank && len(lines) > 0 {
			lines = append(lines, "")
		}
		if line != "" {
			lines = append(lines, line)
		}
		afterBlank = line == ""
	}
	return lines
}
