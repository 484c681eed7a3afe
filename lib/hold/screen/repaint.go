package screen

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Repaint returns the bytes that bring a terminal in its default modes to the state of this one.
// What that terminal showed is scrolled into its own history, not erased.
func (s *Screen) Repaint(withHistory bool) []byte {
	s.catchUp()
	var b strings.Builder
	b.WriteString("\x1b[?2026h\x1b[m")
	main, at := s.markedRows(), s.emu.CursorPosition()
	if s.emu.IsAltScreen() {
		main, at = s.primary, s.under
	}
	_, height := s.Size()
	if withHistory {
		s.recall(HistoryLines)
		b.WriteString(strings.Repeat("\n", height))
		main = slices.Concat(s.history, main)
	}
	for len(main) > 0 && len(main) <= height && main[len(main)-1] == "" { // blank rows would scroll a terminal that is about to shrink
		main = main[:len(main)-1]
	}
	b.WriteString("\x1b[H\x1b[J" + s.painted(main))
	pushKitty(&b, s.kitty[0])
	if s.emu.IsAltScreen() {
		b.WriteString(ansi.CursorPosition(at.X+1, at.Y+1) + s.underPen.String() + "\x1b[?1049h\x1b[m\x1b[H\x1b[J" + strings.Join(s.rows(), "\r\n"))
		pushKitty(&b, s.kitty[1])
	}
	for _, mode := range slices.Sorted(maps.Keys(s.modes)) {
		b.WriteString(modeSequence(mode, s.modes[mode]))
	}
	if s.insert {
		b.WriteString("\x1b[4h")
	}
	if s.otherKeys > 0 {
		fmt.Fprintf(&b, "\x1b[>4;%dm", s.otherKeys)
	}
	b.WriteString(s.replaySave())
	if s.top > 0 {
		fmt.Fprintf(&b, "\x1b[%d;%dr", s.top, s.bottom)
	}
	if s.title != "" {
		b.WriteString(ansi.SetWindowTitle(s.title))
	}
	if s.shape > 0 {
		b.WriteString(ansi.SetCursorStyle(s.shape))
	}
	b.WriteString(s.placeCursor() + "\x1b[?2026l")
	b.Write(s.filter.unfinished())
	return []byte(b.String())
}

// painted returns the bytes that draw rows. A row that wraps is left for the terminal to wrap, so that it can join it again.
func (s *Screen) painted(rows []string) string {
	cols, height := s.Size()
	var b strings.Builder
	for i, row := range rows {
		b.WriteString(unmarked(row))
		if i+1 == len(rows) {
			break
		}
		inHistory := i+1 < len(rows)-height // there it need not end at the edge
		goesOn := wraps(row) && unmarked(rows[i+1]) != ""
		if goesOn && inHistory {
			continue
		}
		if !goesOn || ansi.StringWidth(unmarked(row)) != cols {
			b.WriteString("\r\n")
		}
	}
	return b.String()
}

// Overlay returns the bytes that redraw the top row of an up-to-date terminal, with words at its right.
// In the middle of a sequence, where nothing can be put in, it returns none.
func (s *Screen) Overlay(words string) []byte {
	cols, _ := s.Size()
	if len(s.filter.unfinished()) > 0 || len(words)+2 > cols {
		return nil
	}
	s.catchUp()
	row := leaveManner(s.manner) + "\x1b[H\x1b[m\x1b[K" + s.rows()[0]
	if words != "" {
		row += ansi.CursorPosition(cols-len(words)-1, 1) + "\x1b[7m " + words + " \x1b[m"
	}
	return []byte(row + s.placeCursor())
}

func pushKitty(b *strings.Builder, stack []int) {
	for _, flags := range stack {
		fmt.Fprintf(b, "\x1b[>%du", flags)
	}
}

func modeSequence(mode int, set bool) string {
	switch {
	case mode == keypadMode && set:
		return "\x1b="
	case mode == keypadMode:
		return "\x1b>"
	case set:
		return fmt.Sprintf("\x1b[?%dh", mode)
	}
	return fmt.Sprintf("\x1b[?%dl", mode)
}

// Modes follows what a stream does to a terminal's modes, and keeps no picture. A viewer uses it to
// leave its own terminal clean, whatever became of the holder and however far it had fallen behind.
type Modes struct{ s *Screen }

// NewModes returns the modes of a terminal that nothing has been written to.
func NewModes() Modes { return Modes{New(1, 1)} }

// Write takes in bytes that were written to the terminal.
func (m Modes) Write(data []byte) {
	m.s.filter.feed(data, func(text []byte) {
		for i := 0; i < len(text); i++ {
			if text[i] == esc {
				length, _ := sequenceLength(text[i:])
				if sequence := text[i : i+length]; length > 0 && maySetMode(sequence) {
					m.s.emulate(sequence)
					m.s.correction = "" // it keeps no picture to correct
				}
			}
		}
	}, func(string) {})
}

func maySetMode(sequence []byte) bool {
	final := sequence[len(sequence)-1]
	if final == 'm' { // Undo resets the pen whatever it is, so colours need no following
		return bytes.HasPrefix(sequence, []byte("\x1b[>"))
	}
	return strings.IndexByte("hlu=>cq78", final) >= 0
}

// WantsFocus reports whether focus events are on.
func (m Modes) WantsFocus() bool { return m.s.WantsFocus() }

// Undo returns the bytes that put the terminal back in its default modes, and forgets those it was in.
func (m Modes) Undo() []byte {
	var b strings.Builder
	s := m.s
	if !m.AtRest() {
		b.WriteString("\x18\x1b\\")
	}
	if s.origin {
		b.WriteString(modeSequence(originMode, false) + "\x1b[999H") // which would leave the cursor at the top
	}
	b.WriteString("\x1b[?2026l\x1b7\x1b[r\x1b8")
	popKitty(&b, s.kitty[1], s.emu.IsAltScreen())
	if s.emu.IsAltScreen() {
		b.WriteString("\x1b[?1049l")
	}
	popKitty(&b, s.kitty[0], true)
	for _, mode := range slices.Sorted(maps.Keys(s.modes)) {
		b.WriteString(modeSequence(mode, !s.modes[mode]))
	}
	if s.otherKeys > 0 {
		b.WriteString("\x1b[>4m")
	}
	if s.shape > 0 {
		b.WriteString("\x1b[0 q")
	}
	b.WriteString("\x1b[4l" + manner{}.charsets() + "\x1b[m\x1b]8;;\x1b\\")
	s.filter = filter{}
	s.emulate([]byte("\x1b[?1049l\x1bc"))
	return []byte(b.String())
}

func popKitty(b *strings.Builder, stack []int, showing bool) {
	if showing && len(stack) > 0 {
		fmt.Fprintf(b, "\x1b[<%du", len(stack))
	}
}

// AtRest reports whether the stream is between sequences, where another can be put in.
func (m Modes) AtRest() bool { return len(m.s.filter.unfinished()) == 0 }
