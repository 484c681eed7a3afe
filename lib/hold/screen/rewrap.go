package screen

import (
	"slices"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
)

// x/vt cuts rows at a resize, and does not know which of them wrapped. So the last cell of a row that wraps gets a mark
// of no width. The mark scrolls with its cell and goes when that is erased, and is taken out of all that is shown.
const (
	wrapMark   = "\U000E01EF"
	cursorMark = "\U000E01EE" // likewise on the cursor's cell, while the screen is laid out again
)

func unmarked(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, wrapMark, ""), cursorMark, "")
}

// wraps reports whether a rendered row goes on in the next.
func wraps(row string) bool {
	return strings.Contains(row, wrapMark) && strings.HasSuffix(ansi.Strip(strings.ReplaceAll(row, cursorMark, "")), wrapMark)
}

// joined returns rendered rows as the lines that the program wrote.
func joined(rows []string) (lines []string) {
	var line strings.Builder
	for i, row := range rows {
		line.WriteString(strings.ReplaceAll(row, wrapMark, ""))
		goesOn := i+1 < len(rows) && rows[i+1] != "" && wraps(row)
		if !goesOn {
			lines = append(lines, line.String())
			line.Reset()
		}
	}
	return lines
}

// LastLine returns the last line of text on the screen, with the rows that it has wrapped onto joined again.
func (s *Screen) LastLine() string {
	s.catchUp()
	lines := trimBlank(joined(s.markedRows()))
	if len(lines) == 0 {
		return ""
	}
	return strings.TrimRight(ansi.Strip(lines[len(lines)-1]), " ")
}

// trackWraps takes a jump from the last column to just after a first character for a wrap, unless a sequence asked for it.
func (s *Screen) trackWraps() {
	for _, final := range []byte("DGHZ`f") {
		s.observe(0, 0, final, func(ansi.Params) { s.cursorSent = true })
	}
	s.emu.SetCallbacks(vt.Callbacks{CursorPosition: func(from, to uv.Position) {
		sent := s.cursorSent
		s.cursorSent = false
		if to.X > 2 || to.X == 0 || sent {
			return
		}
		if from.X == s.emu.Width()-1 && from.Y == to.Y && from.X > to.X+1 {
			s.mark(from.X, to.Y-1, wrapMark)
			if !s.correcting { // as cells, the rows of one long line would take megabytes
				s.keepHistory()
			}
		}
	}})
}

func (s *Screen) mark(x, y int, mark string) {
	cell := s.emu.CellAt(x, y)
	if cell != nil && cell.Width == 0 { // the second half of a wide character
		cell = s.emu.CellAt(x-1, y)
	}
	if cell != nil && !strings.Contains(cell.Content, mark) {
		cell.Content += mark
	}
}

// Resize changes the size, and wraps the lines of the main screen again. A program on the alternate one is expected to redraw.
func (s *Screen) Resize(cols, rows int) {
	s.catchUp()
	s.recall(HistoryLines) // at the width for which it was written
	s.top, s.bottom = 0, 0
	if s.emu.IsAltScreen() {
		s.emu.Resize(cols, rows)
		s.primaryResized = true
		return
	}
	old := s.rowsWithCursor()
	s.emu.Resize(cols, rows)
	s.layOut(old)
}

// rowsWithCursor returns the rendered rows with all of their marks.
func (s *Screen) rowsWithCursor() []string {
	at := s.emu.CursorPosition()
	s.mark(at.X, at.Y, cursorMark)
	rows := s.markedRows()
	s.takeCursorMark()
	if s.wrapIsPending() {
		rows[at.Y] = strings.ReplaceAll(rows[at.Y], cursorMark, "") + " " + cursorMark
	}
	return rows
}

// takeCursorMark removes the mark from the screen, and returns where it was.
func (s *Screen) takeCursorMark() (at uv.Position) {
	cols, rows := s.Size()
	for y := range rows {
		for x := range cols {
			if cell := s.emu.CellAt(x, y); cell != nil && strings.Contains(cell.Content, cursorMark) {
				cell.Content = strings.ReplaceAll(cell.Content, cursorMark, "")
				return uv.Pos(x, y)
			}
		}
	}
	return at
}

// redrawPrimary brings back the main screen, which x/vt has cut at a resize while the alternate one showed.
func (s *Screen) redrawPrimary() {
	s.primaryResized = false
	s.layOut(s.primary)
	s.primary = nil
}

// layOut draws rows, which have the cursor's mark, in place of all that is on the screen.
// Those that do not fit go to the history, and come back when there is room.
func (s *Screen) layOut(rows []string) {
	for len(rows) > 0 && rows[len(rows)-1] == "" {
		rows = rows[:len(rows)-1]
	}
	rows = slices.Concat(s.takeDisplaced(), rows)
	pen := s.pen
	cols, _ := s.Size()
	s.write(ansi.ResetStyle + "\x1b(B\x1b[r\x1b[H\x1b[J")
	for i, line := range joined(rows) {
		if i > 0 {
			s.write("\r\n")
		}
		s.writeWrapped(line, cols)
	}
	displaced := s.emu.Scrollback().Len()
	s.write(moveTo(s.takeCursorMark()) + ansi.ResetStyle + pen.String() + s.emulatorCharset())
	s.keepHistory()
	s.displaced = min(displaced, len(s.history))
}

// writeWrapped breaks a line itself, since x/vt loses a wide character at the right edge.
func (s *Screen) writeWrapped(line string, cols int) {
	pieces := strings.Split(ansi.Hardwrap(line, cols, true), "\n")
	for i, piece := range pieces {
		s.write(piece)
		if i+1 < len(pieces) {
			s.mark(ansi.StringWidth(piece)-1, s.emu.CursorPosition().Y, wrapMark)
			s.write("\r\n")
		}
	}
}

// takeDisplaced takes from the history the rows that the last resize put there, and the start of a line that goes on below.
func (s *Screen) takeDisplaced() []string {
	_, height := s.Size()
	first := len(s.history) - min(s.displaced, len(s.history))
	for limit := max(0, first-height); first > limit && wraps(s.history[first-1]); {
		first--
	}
	rows := slices.Clone(s.history[first:])
	s.history = s.history[:first]
	for i, row := range rows {
		rows[i] = strings.ReplaceAll(row, cursorMark, "")
	}
	return rows
}
