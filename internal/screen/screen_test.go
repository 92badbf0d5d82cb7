package screen

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

const token = "3f2a9c1e-77b0-4d5e-9a41-c08de6b2f513"

// render writes a byte at a time, since a packet may end anywhere.
func render(output string, secrets ...string) string {
	var s Screen
	for _, value := range []byte(output) {
		_, _ = s.Write([]byte{value})
	}
	return strings.Join(s.Lines(secrets), "\n")
}

func TestScreenShowsWhatATerminalWould(t *testing.T) {
	for name, test := range map[string]struct{ output, want string }{
		"nothing":               {"", ""},
		"a cleared screen":      {"old\r\n\x1b[2J", ""},
		"a reset":               {strings.Repeat("old ", 19) + "\x1bcnew", "new"},
		"cursor movement":       {"\x1b[9;3Hsecond\x1b[3;1H\x1b[1;44mfirst\x1b[0m", "first\n\n  second"},
		"a redrawn clock":       {"Select a disk\x1b[2;1H12:00\x1b[2;1H12:01", "Select a disk\n12:01"},
		"a VT100 frame":         {"\x1b(0lqk\x1b(B ok", "┌─┐ ok"},
		"a VT102 frame":         {"\x1b)0\x0elqk\x0f ok", "┌─┐ ok"},
		"a stray shift":         {"\x0eplain", "plain"},
		"a second screen":       {"old text\x1b[?1049h\x1b[Hnew", "new"},
		"a BIOS frame":          {"\xc9\xcd\xcd\x1b[2;1H\xba ok", "╔══\n║ ok"},
		"UTF-8":                 {"Größe ─ 日本", "Größe ─ 日本"},
		"queries":               {"\x1b[6n\x1b[c\x1b[5nok", "ok"},
		"huge repeats":          {"a\x1b[2000000000b\x1b[2000000000I\x1b[2000000000Zb", "ab"},
		"a title and a link":    {"\x1b]0;title\a\x1b]8;;http://example.com\aok\x1b]8;;\a", "ok"},
		"a region past the end": {"\x1b[1;200rone\r\n\x1b[Lok\x1b[200S\x1b[Hlast", "last"},
	} {
		if got := render(test.output); got != test.want {
			t.Errorf("%s: the screen is %q, want %q", name, got, test.want)
		}
	}
}

func TestSecretsAreHidden(t *testing.T) {
	stars := func(count int) string { return strings.Repeat("*", count) }
	for name, test := range map[string]struct{ output, secret, want string }{
		"whole":           {"login calvin ok", "calvin", "login ****** ok"},
		"with colours":    {"cal\x1b[1mvin", "calvin", stars(6)},
		"wrapped":         {strings.Repeat("x", 77) + token, token, strings.Repeat("x", 77) + "***\n" + stars(33)},
		"in a dialog":     {"│ " + token[:5] + " │\r\n│ " + token[5:] + " │", token, "│ ***** │\n│ " + stars(31) + " │"},
		"partly replaced": {token + "\rDone.", token, "Done." + stars(31)},
		"in a URL":        {"http://u:p%40ss%2Fw@host", "p@ss/w", "http://u:" + stars(10) + "@host"},
		"not ASCII":       {"é pässwörd é", "pässwörd", "é ******** é"},
		"another token":   {"built?token=" + token + "&x", "", "built?token=" + stars(36) + "&x"},
		"too short":       {"a banana", "an", "a banana"},
	} {
		if got := render(test.output, test.secret); got != test.want {
			t.Errorf("%s: the screen is %q, want %q", name, got, test.want)
		}
	}
}

func TestMemoryDoesNotGrowWithTheOutput(t *testing.T) {
	var s Screen
	heapAfter := func(lines int) int64 {
		for line := range lines {
			_, _ = fmt.Fprintf(&s, "\x1b[?1049%cline %d %s\r\n", "lh"[line/1000%2], line, strings.Repeat("x", 60))
		}
		runtime.GC()
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		return int64(memory.HeapAlloc)
	}
	before := heapAfter(100)
	if growth := heapAfter(4000) - before; growth > 1<<20 {
		t.Errorf("the heap grew by %d bytes", growth)
	}
	runtime.KeepAlive(&s)
}

func FuzzScreenIsPlainTextOfBoundedSize(f *testing.F) {
	f.Add([]byte("\x1b[5;2r\x1b[999;999H\xff\x9b\u202e\x1b[99@\x1bM\x07text"))
	f.Fuzz(func(t *testing.T, output []byte) {
		var s Screen
		_, _ = s.Write(output)
		lines := s.Lines([]string{token})
		text := strings.Join(lines, "")
		if len(lines) > rows || !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
			t.Errorf("the screen is %q", lines)
		}
	})
}
