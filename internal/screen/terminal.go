package screen

import (
	"io"
	"slices"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
)

// The size of a PC's text mode. Programs that assume 24 rows fit too.
const (
	columns = 80
	rows    = 25
)

// alternateScreenModes switch to a second screen, whose scrollback the emulator does not let a caller limit.
var alternateScreenModes = []int{47, 1047, 1049}

// terminal is the emulator, adjusted to run unattended for hours on whatever a machine prints.
type terminal struct {
	*vt.Emulator
	// shiftDrawsLines is true once the machine has chosen line drawing as its second character set.
	shiftDrawsLines bool
}

func newTerminal() *terminal {
	t := &terminal{Emulator: vt.NewEmulator(columns, rows)}
	t.SetScrollbackSize(1) // zero would leave the default of thousands of lines
	// Answers to the machine's queries would block until someone reads them.
	if answers, ok := t.InputPipe().(io.Closer); ok {
		_ = answers.Close() // closing a pipe cannot fail
	}
	// The emulator carries out these repeats one by one, even a billion of them.
	for _, command := range "bIZ" {
		t.RegisterCsiHandler(int(command), func(params ansi.Params) (handled bool) {
			count, _, _ := params.Param(0, 1)
			return count > columns*rows
		})
	}
	t.RegisterCsiHandler(ansi.Command('?', 0, 'h'), t.clearInPlaceOfSwitch)
	t.RegisterCsiHandler(ansi.Command('?', 0, 'l'), t.clearInPlaceOfSwitch)
	t.RegisterEscHandler(ansi.Command(0, ')', '0'), func() (handled bool) {
		t.shiftDrawsLines = true
		return true
	})
	return t
}

func (t *terminal) clearInPlaceOfSwitch(modes ansi.Params) (handled bool) {
	if !slices.ContainsFunc(modes, func(mode ansi.Param) bool { return slices.Contains(alternateScreenModes, mode.Param(0)) }) {
		return false
	}
	for cell := range columns * rows {
		t.SetCell(cell%columns, cell/columns, nil)
	}
	return true
}

// put translates shift-out and shift-in, with which a VT102 draws frames and which the emulator ignores.
func (t *terminal) put(character rune) {
	text := string(character)
	switch {
	case character == ansi.SO && t.shiftDrawsLines:
		text = "\x1b(0"
	case character == ansi.SI && t.shiftDrawsLines:
		text = "\x1b(B"
	}
	_, _ = t.WriteString(text) // fails only after Close
}
