// Package screen keeps a copy of what a program has drawn on its terminal, so that a viewer who arrives
// later can be shown the same. It wraps x/vt, and makes up for what that lacks or gets wrong.
package screen

import (
	"bytes"
	"io"
	"slices"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
)

// Screen is not safe for concurrent use.
type Screen struct {
	// Reply gets the answer to each query, as a terminal would give it.
	Reply func(string)
	// Report gets the body of each OSC 7501, in which a program tells its state.
	Report func(string)
	// Retitled gets each new title that the program sets.
	Retitled func(string)
	// Colours are the answers to colour queries.
	Colours Colours

	emu      *vt.Emulator
	inner    internals
	filter   filter
	history  []string // rendered, since x/vt spends 112 bytes on a cell
	earlier  earlierHistory
	primary  []string // the main screen with its marks, while the alternate one shows
	under    uv.Position
	underPen uv.Style
	settings

	primaryResized bool // primary is of another size than the emulator's
	displaced      int  // how many rows at the end of the history a resize has put there
	cursorSent     bool // a sequence is about to move the cursor

	backlog      []byte // see backlog.go
	backlogLimit int
	skipping     bool // lines have been skipped since the last were drawn
	fillerRows   int  // how many of the next rows to scroll off do not belong in the history
	penParser    *ansi.Parser

	correction string // see cursor.go
	correcting bool
}

// settings is the state of a terminal for which x/vt has no getter.
type settings struct {
	modes       map[int]bool // private modes that differ from their default
	insert      bool
	kitty       [2][]int // a stack of keyboard flags for each screen
	otherKeys   int
	pen         uv.Style
	saved       *savedCursor
	top, bottom int // the scroll region, or zeros
	shape       int
	title       string
	manner
}

// New returns a blank screen.
func New(cols, rows int) *Screen {
	s := &Screen{Reply: func(string) {}, Report: func(string) {}, Retitled: func(string) {}, emu: vt.NewEmulator(cols, rows)}
	s.inner = internalsOf(s.emu)
	s.inner.alt.SetScrollback(nil)              // x/vt would keep 10,000 rows that nothing can read
	s.inner.parser.SetDataSize(4 * maxSequence) // room for any link. x/vt's 4 MB would let twice as much garbage gather
	s.backlogLimit = maxBacklog
	s.modes = map[int]bool{}
	// x/vt blocks on each reply until it is read. With its pipe closed it never does, and answerQueries answers.
	_ = s.emu.InputPipe().(io.Closer).Close()
	s.trackSettings()
	s.answerQueries()
	s.fillGaps()
	s.trackCursor()
	s.trackWraps()
	return s
}

// Write takes in the program's output.
func (s *Screen) Write(data []byte) { s.filter.feed(data, s.take, s.osc) }

func (s *Screen) draw(text []byte) {
	for line := range bytes.Lines(text) {
		line, ended := bytes.CutSuffix(line, []byte{'\n'})
		s.drawLine(s.drawUpToLastWrap(line))
		if ended {
			s.lineFeed()
		}
	}
}

func (s *Screen) drawLine(line []byte) {
	if restore := []byte("\x1b[u"); bytes.Contains(line, restore) { // x/vt lacks it, and ESC 8 does the same
		line = bytes.ReplaceAll(line, restore, []byte("\x1b8"))
	}
	if s.mayNeedCorrecting(line) {
		s.emulateCorrecting(line)
	} else {
		s.emulateText(line)
	}
	s.keepHistory()
}

func (s *Screen) emulate(text []byte) {
	// A fault in the emulator may cost a repaint its accuracy. It must not cost the agent its terminal.
	defer func() { _ = recover() }()
	_, _ = s.emu.Write(text)
}

func (s *Screen) osc(body string) {
	s.endCharacter()
	switch number, rest, _ := strings.Cut(body, ";"); number {
	case "0", "2":
		if rest != s.title {
			s.title = rest
			s.Retitled(rest)
		}
	case "7501":
		s.Report(rest)
	case "8":
		s.takeLink(body)
	case "10", "11":
		if rest == "?" {
			s.replyColour(number)
		}
	}
}

// asciiLink percent-encodes the bytes of a hyperlink that x/vt would misread.
func asciiLink(body string) string {
	const hex = "0123456789ABCDEF"
	var link strings.Builder
	fields := 0
	for _, b := range []byte(body) {
		if b == ';' {
			fields++
		}
		if b >= 0x7f || b < ' ' || b == ';' && fields > 2 {
			link.Write([]byte{'%', hex[b>>4], hex[b&15]})
		} else {
			link.WriteByte(b)
		}
	}
	return link.String()
}

// Size returns the width and height.
func (s *Screen) Size() (cols, rows int) { return s.emu.Width(), s.emu.Height() }

// Pastes reports whether the program has asked for bracketed paste.
func (s *Screen) Pastes() bool { return s.modes[2004] }

// WantsFocus reports whether the program has asked to hear of focus changes.
func (s *Screen) WantsFocus() bool { return s.modes[focusMode] }

// ApplicationCursor reports whether the program expects arrow keys in their SS3 form.
func (s *Screen) ApplicationCursor() bool { return s.modes[1] }

// Lines returns the visible text, less blank rows at the bottom.
func (s *Screen) Lines() []string {
	s.catchUp()
	return trimBlank(strings.Split(unmarked(s.emu.String()), "\n"))
}

// Styled returns the visible rows with their colours, after as much as n lines of history.
func (s *Screen) Styled(history int) []string {
	s.catchUp()
	if s.emu.IsAltScreen() {
		history = 0
	}
	s.recall(history)
	var past []string
	for _, line := range joined(s.history[max(0, len(s.history)-history):]) {
		past = append(past, unmarked(line))
	}
	return trimBlank(slices.Concat(past, s.rows()))
}

func (s *Screen) rows() []string { return strings.Split(unmarked(s.emu.Render()), "\n") }

func (s *Screen) markedRows() []string { return strings.Split(s.emu.Render(), "\n") }

func trimBlank(lines []string) []string {
	for len(lines) > 0 && strings.TrimSpace(ansi.Strip(lines[len(lines)-1])) == "" {
		lines = lines[:len(lines)-1]
	}
	return lines
}

// AroundCursor returns the text to the left of the cursor on its row, and the unstyled text from there on.
func (s *Screen) AroundCursor() (before, after string) {
	s.catchUp()
	at := s.emu.CursorPosition()
	for x := range s.emu.Width() {
		switch cell := s.emu.CellAt(x, at.Y); {
		case cell == nil:
		case x < at.X:
			before += cell.Content
		case cell.Style.Fg == nil && cell.Style.Attrs == 0:
			after += cell.Content
		}
	}
	return unmarked(before), unmarked(after)
}
