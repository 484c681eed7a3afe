package screen

import (
	"bytes"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
)

// Origin mode, character sets and the saved cursor are kept here, as tmux has them: x/vt has each wrong, or not at all.
// A handler cannot write to the emulator, so it leaves a correction that is written once its sequence has ended.

const (
	originMode = 6
	shiftOut   = 0x0e
	shiftIn    = 0x0f
)

// manner is how text is placed and drawn, other than its pen. The zero value is a terminal's default.
type manner struct {
	origin  bool    // rows count from the top of the scroll region
	drawing [2]bool // G0 and G1 are the line-drawing set
	shifted bool    // G1 is in use
}

// savedCursor is what ESC 7 keeps.
type savedCursor struct {
	at  uv.Position
	pen uv.Style
	manner
}

func designation(drawing bool) string {
	if drawing {
		return "0"
	}
	return "B"
}

// charsets returns the bytes that give a terminal these character sets.
func (m manner) charsets() string {
	shift := "\x0f"
	if m.shifted {
		shift = "\x0e"
	}
	return "\x1b(" + designation(m.drawing[0]) + "\x1b)" + designation(m.drawing[1]) + shift
}

// emulatorCharset returns the bytes that put the set in use in G0, which is the only one that x/vt can use.
func (m manner) emulatorCharset() string {
	if m.shifted {
		return "\x1b(" + designation(m.drawing[1])
	}
	return "\x1b(" + designation(m.drawing[0])
}

func moveTo(at uv.Position) string { return ansi.CursorPosition(at.X+1, at.Y+1) }

func (s *Screen) trackCursor() {
	for g, intermediate := range []byte("()") {
		for _, set := range []byte("0AB") {
			s.observeEscape(ansi.Command(0, intermediate, set), func() {
				if !s.correcting {
					s.drawing[g] = set == '0'
					s.correction += s.emulatorCharset()
				}
			})
		}
	}
	s.emu.RegisterEscHandler('7', s.saveCursor)
	s.emu.RegisterEscHandler('8', s.restoreCursor)
	s.on(0, 0, 's', func(p ansi.Params) bool { return len(p) > 0 || s.saveCursor() }) // x/vt panics at side margins
	for _, final := range []byte("Hfd") {
		s.observe(0, 0, final, func(p ansi.Params) {
			if s.origin && !s.correcting {
				s.correction += ansi.VerticalPositionAbsolute(s.rowFromOrigin(param(p, 0, 1)))
			}
		})
	}
	// The cursor is past the last column then, so there is nothing at or after it to erase.
	s.on(0, 0, 'K', func(p ansi.Params) bool { return param(p, 0, 0) == 0 && s.wrapIsPending() })
	s.on(0, 0, 'X', func(ansi.Params) bool { return s.wrapIsPending() })
}

func (s *Screen) saveCursor() bool {
	s.saved = &savedCursor{at: s.emu.CursorPosition(), pen: s.pen, manner: s.manner}
	return true
}

func (s *Screen) restoreCursor() bool {
	var saved savedCursor
	if s.saved != nil {
		saved = *s.saved
	}
	s.manner = saved.manner
	s.correction += moveTo(saved.at) + ansi.ResetStyle + saved.pen.String() + s.emulatorCharset()
	return true
}

func (s *Screen) setOrigin(set bool) {
	if s.correcting {
		return
	}
	s.origin = set
	row := 1
	if set {
		row = s.rowFromOrigin(1)
	}
	s.correction += modeSequence(originMode, false) + ansi.CursorPosition(1, row)
}

// rowFromOrigin returns the row of the screen for one of the scroll region. Both count from 1.
func (s *Screen) rowFromOrigin(row int) int {
	if s.top == 0 {
		return max(1, row)
	}
	return min(s.top+max(1, row)-1, s.bottom)
}

// mayNeedCorrecting reports whether a line must be emulated a sequence at a time.
func (s *Screen) mayNeedCorrecting(line []byte) bool {
	if s.origin || s.primaryResized || bytes.IndexByte(line, shiftOut) >= 0 || bytes.IndexByte(line, shiftIn) >= 0 {
		return true
	}
	for _, sign := range []string{"\x1b8", "\x1b(", "\x1b)", "[?6", ";6h"} {
		if bytes.Contains(line, []byte(sign)) {
			return true
		}
	}
	return false
}

// emulateCorrecting is emulate, with each correction written straight after the sequence that needs it.
func (s *Screen) emulateCorrecting(line []byte) {
	for len(line) > 0 {
		length := bytes.IndexAny(line, "\x1b\x0e\x0f")
		switch {
		case length < 0:
			length = len(line)
		case length > 0:
		case line[0] == esc:
			length, _ = sequenceLength(line)
			length = max(1, length)
		default:
			s.shifted = line[0] == shiftOut
			s.correction += s.emulatorCharset()
			length = 1
		}
		s.emulateText(line[:length])
		s.correct()
		line = line[length:]
	}
}

func (s *Screen) correct() {
	if s.primaryResized && !s.emu.IsAltScreen() {
		s.redrawPrimary()
	}
	if correction := s.correction; correction != "" {
		s.correction = ""
		s.write(correction)
	}
}

// write gives the emulator bytes of fl's own, which say nothing of the program's origin mode or character sets.
func (s *Screen) write(own string) {
	s.correcting = true
	s.emulate([]byte(own))
	s.correcting = false
}

// placeCursor returns the bytes that give the cursor, with its pen and manner, to a terminal that has the default manner.
func (s *Screen) placeCursor() string {
	at := s.emu.CursorPosition()
	var sequence string
	cell := s.emu.CellAt(at.X, at.Y)
	if s.wrapIsPending() && cell != nil && cell.Width == 0 { // the second half of a wide character
		at.X--
		cell = s.emu.CellAt(at.X, at.Y)
	}
	if s.origin {
		sequence = modeSequence(originMode, true)
		at.Y -= s.rowFromOrigin(1) - 1
	}
	sequence += moveTo(at)
	if s.wrapIsPending() && cell != nil { // only writing the last column again can bring that about
		sequence += ansi.ResetStyle + cell.Style.String() + unmarked(cell.Content)
	}
	sequence += ansi.ResetStyle + s.pen.String()
	if s.manner != (manner{origin: s.origin}) {
		sequence += s.charsets()
	}
	return sequence
}

// leaveManner returns the bytes that bring a terminal from a manner to the default one.
func leaveManner(m manner) string {
	if m == (manner{}) {
		return ""
	}
	return modeSequence(originMode, false) + manner{}.charsets()
}

// replaySave returns the bytes that give the saved cursor to a terminal with the default manner and no scroll region.
func (s *Screen) replaySave() string {
	saved := s.saved
	if saved == nil {
		return ""
	}
	return modeSequence(originMode, saved.origin) + moveTo(saved.at) + saved.pen.String() + saved.charsets() +
		"\x1b7" + ansi.ResetStyle + leaveManner(saved.manner)
}
