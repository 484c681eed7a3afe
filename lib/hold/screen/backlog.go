package screen

import (
	"bytes"
	"reflect"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
)

// Most of a flood scrolls away unseen, so plain output (see plain.go) waits in a backlog, and is not emulated.
//
//   - Whatever reads the cells or the cursor calls catchUp first. So does any output that is not plain.
//   - Lines with a screenful after them are skipped: they go to the history as they came, and only their pen is taken.
//   - A skip begins and ends just before a CR LF on the last row, where the rows to come depend on nothing but the pen.

// maxBacklog is how many bytes may wait before some are skipped or drawn.
const maxBacklog = 64 << 10

// take receives output that has no strings in it.
func (s *Screen) take(text []byte) {
	for len(text) > 0 {
		plain := 0
		if s.betweenSequences() {
			plain = plainLength(text)
		}
		if plain == len(text) {
			s.postpone(text)
			return
		}
		end := len(text)
		if i := bytes.IndexByte(text[plain:], '\n'); i >= 0 {
			end = plain + i + 1
		}
		s.backlog = append(s.backlog, text[:plain]...)
		s.skip()
		s.backlog = append(s.backlog, text[plain:end]...)
		s.drawBacklog()
		text = text[end:]
	}
}

// takeLink receives the body of an OSC 8.
func (s *Screen) takeLink(body string) {
	body = asciiLink(body)
	sequence := []byte("\x1b]" + body + "\a")
	if s.betweenSequences() && strings.Count(body, ";") == 2 {
		s.postpone(sequence)
		return
	}
	s.catchUp()
	s.emulate(sequence)
}

// endCharacter stands in for a string that the filter took out, so that what follows does not combine with what went before.
func (s *Screen) endCharacter() {
	if n := len(s.backlog); n > 0 && s.backlog[n-1] >= ' ' {
		s.postpone([]byte{bel})
	}
}

func (s *Screen) postpone(plain []byte) {
	s.backlog = append(s.backlog, plain...)
	if len(s.backlog) < s.backlogLimit {
		return
	}
	s.skip()
	if len(s.backlog) > s.backlogLimit*3/4 { // too little could be skipped
		s.drawBacklog()
	}
}

// catchUp brings the cells and the cursor up to date.
func (s *Screen) catchUp() {
	s.skip()
	s.drawBacklog()
}

func (s *Screen) drawBacklog() {
	s.draw(s.backlog)
	s.backlog = s.backlog[:0]
	s.skipping = false
}

// skip leaves only the last screenful in the backlog, if that can be done exactly.
func (s *Screen) skip() {
	end := s.lastScreenful()
	if end <= 0 || !setsRepeatedCharacter(s.backlog[end:]) {
		return
	}
	start := 0
	if !s.skipping {
		if !s.drawsByDefault() {
			return
		}
		start = s.drawToLastRow(s.backlog[:end])
	}
	if skipped := s.backlog[start:end]; len(skipped) > 0 {
		s.passOver(skipped)
	}
	s.backlog = s.backlog[:copy(s.backlog, s.backlog[end:])]
}

// lastScreenful returns the place of the last CR LF from which the backlog is sure to replace every row, or -1.
func (s *Screen) lastScreenful() int {
	cols, rows := s.Size()
	at := len(s.backlog)
	for rows > 0 {
		previous := bytes.LastIndex(s.backlog[:at], []byte(newLine))
		if previous < 0 {
			return -1
		}
		rows -= leastRows(s.backlog[previous:at], cols)
		at = previous
	}
	return at
}

// drawsByDefault reports whether plain text would be drawn here as on a new screen that was given the same pen.
func (s *Screen) drawsByDefault() bool {
	_, wrapIsOff := s.modes[wrapMode]
	wraps := !wrapIsOff && s.emulatorMode(ansi.ModeAutoWrap)
	translates := s.inner.charsets[*s.inner.charsetUsed] != nil || *s.inner.singleShift != 0
	awaitsLayout := s.primaryResized && !s.emu.IsAltScreen()
	if !s.scrollsWhole() || !wraps || translates || awaitsLayout || s.insert {
		return false
	}
	return s.showing().cursor.Pen == s.pen && reflect.DeepEqual(*s.inner.tabStops, uv.DefaultTabStops(s.emu.Width()))
}

// drawToLastRow draws plain text until a CR LF is about to scroll the screen, and returns how much it has drawn.
func (s *Screen) drawToLastRow(text []byte) int {
	for at := 0; ; {
		atLineEnd := bytes.HasPrefix(text[at:], []byte(newLine))
		if atLineEnd && s.onLastRow() {
			return at
		}
		next := bytes.Index(text[at+1:], []byte(newLine))
		if next < 0 {
			s.draw(text[at:])
			return len(text)
		}
		s.draw(text[at : at+1+next])
		at += 1 + next
	}
}

// passOver has plain lines scroll by without drawing them. A screenful must be drawn before the screen is read again.
func (s *Screen) passOver(lines []byte) {
	if !s.emu.IsAltScreen() {
		if !s.skipping {
			s.scrollAway()
		}
		s.keepUndrawn(lines)
	}
	s.skipping = true
	s.takePen(lines)
}

// scrollAway moves every row to the history. The blank rows that replace them are not the program's, and will not follow.
func (s *Screen) scrollAway() {
	_, rows := s.Size()
	for range rows {
		s.scroll()
	}
	s.fillerRows = rows
}
