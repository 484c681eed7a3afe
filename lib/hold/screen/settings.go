package screen

import (
	"fmt"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
)

const (
	wrapMode   = 7
	cursorMode = 25
	keypadMode = 66
	focusMode  = 1004
	syncMode   = 2026
)

// on registers a handler for a control sequence, ahead of x/vt's own, which runs if it returns false.
func (s *Screen) on(prefix, intermediate, final byte, handler func(ansi.Params) bool) {
	s.emu.RegisterCsiHandler(ansi.Command(prefix, intermediate, final), handler)
}

// observe registers a handler that leaves the sequence to x/vt as well.
func (s *Screen) observe(prefix, intermediate, final byte, handler func(ansi.Params)) {
	s.on(prefix, intermediate, final, func(p ansi.Params) bool {
		handler(p)
		return false
	})
}

func (s *Screen) observeEscape(final int, handler func()) {
	s.emu.RegisterEscHandler(final, func() bool {
		handler()
		return false
	})
}

func param(p ansi.Params, i, fallback int) int {
	n, _, _ := p.Param(i, fallback)
	return n
}

func (s *Screen) trackSettings() {
	for final, set := range map[byte]bool{'h': true, 'l': false} {
		s.observe('?', 0, final, func(p ansi.Params) {
			for i := range p {
				s.setMode(param(p, i, 0), set)
			}
		})
		s.observe(0, 0, final, func(p ansi.Params) {
			if param(p, 0, 0) == 4 {
				s.insert = set
			}
		})
	}
	s.observeEscape('=', func() { s.setMode(keypadMode, true) })
	s.observeEscape('>', func() { s.setMode(keypadMode, false) })
	s.observeEscape('c', func() {
		s.settings = settings{modes: map[int]bool{}}
		s.primaryResized = false
		s.displaced = 0
	})
	s.observe(0, 0, 'm', func(p ansi.Params) { uv.ReadStyle(p, &s.pen) })
	s.observe(0, ' ', 'q', func(p ansi.Params) { s.shape = param(p, 0, 0) })
	s.observe('>', 0, 'm', func(p ansi.Params) {
		if param(p, 0, 4) == 4 {
			s.otherKeys = param(p, 1, 0)
		}
	})
	s.trackKitty()
}

func (s *Screen) setMode(mode int, set bool) {
	switch mode {
	case originMode:
		s.setOrigin(set)
	case 0, 3, 69, 1048, syncMode: // these act on the screen, and must not be replayed after it is drawn
	case 47, 1047, 1049:
		if set && !s.emu.IsAltScreen() {
			s.primary, s.under, s.underPen = s.rowsWithCursor(), s.emu.CursorPosition(), s.pen
		} else if !set && s.emu.IsAltScreen() {
			s.pen = s.underPen
			if !s.primaryResized {
				s.primary = nil
			}
		}
	default:
		const most = 100
		if byDefault := mode == wrapMode || mode == cursorMode; set == byDefault {
			delete(s.modes, mode)
		} else if len(s.modes) < most {
			s.modes[mode] = set
		}
	}
}

func (s *Screen) kittyStack() *[]int {
	if s.emu.IsAltScreen() {
		return &s.kitty[1]
	}
	return &s.kitty[0]
}

func (s *Screen) kittyFlags() int {
	if stack := *s.kittyStack(); len(stack) > 0 {
		return stack[len(stack)-1]
	}
	return 0
}

func (s *Screen) trackKitty() {
	const depth = 16
	s.observe('>', 0, 'u', func(p ansi.Params) {
		stack := s.kittyStack()
		*stack = append((*stack)[max(0, len(*stack)-depth):], param(p, 0, 0))
	})
	s.observe('<', 0, 'u', func(p ansi.Params) {
		stack := s.kittyStack()
		*stack = (*stack)[:max(0, len(*stack)-max(1, param(p, 0, 1)))]
	})
	s.observe('=', 0, 'u', func(p ansi.Params) {
		flags, stack := param(p, 0, 0), s.kittyStack()
		switch param(p, 1, 1) {
		case 2:
			flags |= s.kittyFlags()
		case 3:
			flags = s.kittyFlags() &^ flags
		}
		*stack = append((*stack)[:max(0, len(*stack)-1)], flags)
	})
}

// fillGaps corrects the sequences that x/vt lacks, gets wrong, or cannot survive.
func (s *Screen) fillGaps() {
	// x/vt's parser is back in its ground state only after a handler returns, so these change the
	// parameters in place or act on cells, and never write to the emulator.
	s.on(0, 0, 'r', func(p ansi.Params) bool {
		_, rows := s.Size()
		top, bottom := max(1, param(p, 0, 1)), param(p, 1, rows)
		if bottom < 1 || bottom > rows { // a region taller than the screen panics at the next scroll
			bottom, p[1] = rows, ansi.Param(rows)
		}
		if top < bottom {
			s.top, s.bottom = top, bottom
		}
		return false
	})
	s.on(0, 0, 'J', func(p ansi.Params) bool {
		switch param(p, 0, 0) {
		case 0:
			if !s.wrapIsPending() {
				return false
			}
			s.blankFrom(s.emu.CursorPosition().Y + 1) // the cursor is past the last column
		case 2: // x/vt would push the screen into history, which full-screen redraws would flood
			s.blankFrom(0)
			s.displaced = 0
		case 3: // x/vt would clear the screen as well
			s.emu.ClearScrollback()
			s.history = nil
			s.earlier = earlierHistory{}
		default:
			return false
		}
		return true
	})
	for _, final := range []byte("bIZ@PXLMST") { // x/vt loops, or allocates, as often as it is told
		s.observe(0, 0, final, func(p ansi.Params) {
			if cols, rows := s.Size(); param(p, 0, 1) > max(cols, rows) {
				p[0] = ansi.Param(max(cols, rows))
			}
		})
	}
}

// blankFrom erases a row and all below it.
func (s *Screen) blankFrom(top int) {
	cell := uv.EmptyCell
	cell.Style.Bg = s.pen.Bg
	cols, rows := s.Size()
	for y := top; y < rows; y++ {
		for x := range cols {
			s.emu.SetCell(x, y, &cell)
		}
	}
}

// answerQueries gives the answers without which agents start slowly, or with fewer keys.
func (s *Screen) answerQueries() {
	replyf := func(format string, args ...any) { s.Reply(fmt.Sprintf(format, args...)) }
	s.observe(0, 0, 'c', func(ansi.Params) { replyf("\x1b[?62;22c") })
	s.observe('>', 0, 'c', func(ansi.Params) { replyf("\x1b[>1;10;0c") })
	s.observe('>', 0, 'q', func(ansi.Params) { replyf("\x1bP>|fl\x1b\\") })
	s.observe('?', 0, 'u', func(ansi.Params) { replyf("\x1b[?%du", s.kittyFlags()) })
	s.observe(0, 0, 'n', func(p ansi.Params) {
		switch at := s.emu.CursorPosition(); param(p, 0, 0) {
		case 5:
			replyf("\x1b[0n")
		case 6:
			replyf("\x1b[%d;%dR", at.Y+1, at.X+1)
		}
	})
	s.observe(0, 0, 't', func(p ansi.Params) {
		if cols, rows := s.Size(); param(p, 0, 0) == 18 {
			replyf("\x1b[8;%d;%dt", rows, cols)
		}
	})
	s.observe('?', '$', 'p', func(p ansi.Params) {
		const unknown, set, reset = 0, 1, 2
		mode := param(p, 0, 0)
		on, changed := s.modes[mode]
		answer := unknown
		switch {
		case on, !changed && (mode == wrapMode || mode == cursorMode), mode == 1049 && s.emu.IsAltScreen():
			answer = set
		case changed, mode == 1, mode == 1049, mode == 2004, mode == syncMode, mode >= 1000 && mode <= 1007:
			answer = reset
		}
		replyf("\x1b[?%d;%d$y", mode, answer)
	})
}
