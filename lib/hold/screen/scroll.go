package screen

import (
	"bytes"
	"strconv"

	"github.com/charmbracelet/x/ansi"
)

// scrollAhead is for after the first of some lines has been drawn. It scrolls at once as far as the next are sure to,
// since x/vt copies every cell of the screen at each scroll.
func (s *Screen) scrollAhead(lines [][]byte) {
	_, rows := s.Size()
	if s.emu.CursorPosition().Y != rows-1 || s.top > 1 || s.bottom%rows != 0 || s.pen.Bg != nil || s.wrapIsPending() {
		return
	}
	n := 0
	for n < min(len(lines), rows) && isPlainLine(lines[n]) {
		n++
	}
	if n--; n > 1 {
		s.emulate([]byte(ansi.ScrollUp(n) + ansi.CursorUp(n)))
	}
}

// isPlainLine reports whether a line has no sequence that could move the cursor, or colour the rows that scroll in.
func isPlainLine(line []byte) bool {
	for rest := line; ; {
		i := bytes.IndexByte(rest, esc)
		if i < 0 {
			return bytes.HasSuffix(rest, []byte("\n"))
		}
		parameters, isControl := bytes.CutPrefix(rest[i:], []byte("\x1b["))
		rest = bytes.TrimLeft(parameters, "0123456789;")
		if !isControl || len(rest) == 0 || rest[0] != 'm' && rest[0] != 'K' {
			return false
		}
		for parameter := range bytes.SplitSeq(parameters[:len(parameters)-len(rest)], []byte(";")) {
			if n, _ := strconv.Atoi(string(parameter)); n/10 == 4 && n != 49 || n/10 == 10 {
				return false
			}
		}
	}
}
