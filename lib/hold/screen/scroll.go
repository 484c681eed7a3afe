package screen

import (
	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
)

// lineFeed does what a line feed does. To scroll, x/vt copies every cell of the screen, where moving the rows is enough.
func (s *Screen) lineFeed() {
	if !s.onLastRow() || !s.scrollsWhole() {
		s.drawLine([]byte{'\n'})
		return
	}
	s.scroll()
	*s.inner.wrapPending = false
	s.cursorSent = false
}

// drawUpToLastWrap draws a long line in pieces, to scroll ahead of x/vt where it wraps. It returns what is left to draw.
func (s *Screen) drawUpToLastWrap(line []byte) []byte {
	cols, _ := s.Size()
	if len(line) <= cols || !s.scrollsWhole() || !s.emulatorMode(ansi.ModeAutoWrap) {
		return line
	}
	cursor := s.showing().cursor
	if cursor.X >= cols { // it was saved on a wider screen
		return line
	}
	for plain := plainLength(line); ; {
		end := cols - cursor.X                            // no character is wider than it is long
		for end < plain && !isPrintableASCII(line[end]) { // any other may combine with the one before
			end++
		}
		if end >= plain {
			return line
		}
		s.emulateText(line[:end])
		line, plain = line[end:], plain-end
		if s.wrapIsPending() && s.onLastRow() && s.betweenSequences() {
			s.scroll()
			cursor.Y--
		}
	}
}

func (s *Screen) onLastRow() bool { return s.emu.CursorPosition().Y == s.emu.Height()-1 }

// scrollsWhole reports whether a line feed on the last row would scroll all of the screen, and do no more.
func (s *Screen) scrollsWhole() bool {
	g := s.showing()
	hasRegion := g.ScrollRegion() != g.Bounds()
	awaitsCorrection := s.correction != "" || s.origin
	if hasRegion || awaitsCorrection || g.Height() < 2 {
		return false
	}
	return s.betweenSequences() && !s.emulatorMode(ansi.ModeLineFeedNewLine)
}

// scroll moves the top row to the history, and adds a blank one at the bottom.
func (s *Screen) scroll() {
	g := s.showing()
	rows := g.cells.Lines
	top := rows[0]
	if !s.emu.IsAltScreen() {
		s.keepHistory()
		s.keepRow(withoutBlankEnd(top))
	}
	blank := uv.EmptyCell
	blank.Style.Bg = g.cursor.Pen.Bg
	for x := range top {
		top[x] = blank
	}
	copy(rows, rows[1:])
	rows[len(rows)-1] = top
}

func withoutBlankEnd(row uv.Line) uv.Line {
	for len(row) > 0 {
		last := &row[len(row)-1]
		if !last.Equal(&uv.EmptyCell) && !last.IsZero() {
			break
		}
		row = row[:len(row)-1]
	}
	return row
}
