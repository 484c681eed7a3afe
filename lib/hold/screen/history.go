package screen

import (
	"bytes"
	"slices"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
)

// HistoryLines is how many lines are kept after they scroll off.
const HistoryLines = 2000

// maxUndrawn bounds the bytes of history that have yet to be drawn, since a progress bar can spend any number on one row.
const maxUndrawn = 1 << 20

// earlierHistory is what comes before Screen.history once a flood has been skipped. It is drawn only if somebody asks for it.
type earlierHistory struct {
	passages []passage // oldest first
	rows     int       // the sum of their leastRows
	undrawn  int       // the bytes of their text
	scratch  *Screen   // on which they are drawn
}

// passage is a stretch of history: rendered rows, or plain text that starts with CR LF.
type passage struct {
	rows      []string
	text      []byte
	pen       uv.Style
	link      uv.Link
	leastRows int
}

func (e *earlierHistory) add(p passage) {
	e.passages = append(e.passages, p)
	e.rows += p.leastRows
	e.undrawn += len(p.text)
}

func (e *earlierHistory) remove(i int) {
	e.rows -= e.passages[i].leastRows
	e.undrawn -= len(e.passages[i].text)
	e.passages = slices.Delete(e.passages, i, i+1)
	if len(e.passages) == 0 {
		*e = earlierHistory{}
	}
}

// draw turns a passage's text into rows, as a screen of that width would have.
func (e *earlierHistory) draw(p *passage, cols int) {
	if p.text == nil {
		return
	}
	if e.scratch == nil {
		const rows = 2 // the fewest on which a row can be marked as wrapped
		e.scratch = New(cols, rows)
		e.scratch.write(newLine)
		e.scratch.fillerRows = rows
	}
	s := e.scratch
	s.pen = p.pen
	s.inner.main.cursor.Pen = p.pen
	s.inner.main.cursor.Link = p.link
	s.draw(p.text)
	s.scrollAway()
	e.undrawn -= len(p.text)
	e.rows += len(s.history) - p.leastRows
	*p = passage{rows: s.history, leastRows: len(s.history)}
	s.history = nil
}

// keepHistory takes the rows that x/vt has scrolled off.
func (s *Screen) keepHistory() {
	rows := s.emu.Scrollback().Lines()
	for _, row := range rows {
		s.keepRow(row)
	}
	clear(rows)
	s.emu.ClearScrollback()
}

func (s *Screen) keepRow(row uv.Line) {
	if s.fillerRows > 0 {
		s.fillerRows--
		return
	}
	s.history = append(s.history, strings.Clone(row.Render()))
	s.displaced = 0
	s.trimHistory()
}

// keepUndrawn adds plain lines to the history as they came.
func (s *Screen) keepUndrawn(lines []byte) {
	cols, _ := s.Size()
	e := &s.earlier
	if len(s.history) > 0 {
		e.add(passage{rows: s.history, leastRows: len(s.history)})
		s.history = nil
	}
	e.add(passage{text: bytes.Clone(lines), pen: s.pen, link: s.inner.main.cursor.Link, leastRows: leastRows(lines, cols)})
	s.trimHistory()
	for i := 0; e.undrawn > maxUndrawn; i++ {
		e.draw(&e.passages[i], cols)
	}
}

func (s *Screen) trimHistory() {
	e := &s.earlier
	for len(e.passages) > 0 && e.rows-e.passages[0].leastRows+len(s.history) >= HistoryLines {
		e.remove(0)
	}
	if extra := len(s.history) - HistoryLines; extra > 0 {
		clear(s.history[:extra])
		s.history = s.history[extra:]
	}
}

// recall makes s.history hold at least that many rows, or all that there are.
func (s *Screen) recall(rows int) {
	cols, _ := s.Size()
	e := &s.earlier
	for len(s.history) < rows && len(e.passages) > 0 {
		last := len(e.passages) - 1
		e.draw(&e.passages[last], cols)
		s.history = append(e.passages[last].rows, s.history...)
		e.remove(last)
		s.trimHistory()
	}
}
