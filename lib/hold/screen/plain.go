package screen

import (
	"bytes"
	"unicode/utf8"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/ansi/parser"
)

// Plain output is what logs are made of: valid UTF-8, colours, links, and movements and erasures within a row. It asks
// nothing and sets no mode. It never goes up, so a row is final once the cursor has left it.

const (
	backspace = 0x08
	del       = 0x7f
	linkStart = "\x1b]8;"
	newLine   = "\r\n"
)

func isPrintableASCII(b byte) bool { return b >= ' ' && b < del }

// plainLength returns how many bytes at the start of text are plain. Links do not come this way: the filter takes them out.
func plainLength(text []byte) int {
	at := 0
	for at < len(text) {
		switch b := text[at]; {
		case isPrintableASCII(b), b == '\r', b == '\n', b == '\t', b == backspace, b == bel:
			at++
		case b == esc:
			length := plainSequenceLength(text[at:])
			if length == 0 {
				return at
			}
			at += length
		default:
			_, length := utf8.DecodeRune(text[at:])
			if length == 1 { // another control character, or an invalid byte
				return at
			}
			at += length
		}
	}
	return at
}

// plainSequenceLength returns the length of the sequence that text starts with, or 0 if that is not plain.
func plainSequenceLength(text []byte) int {
	if len(text) < 2 || text[1] != '[' {
		return 0
	}
	for i := 2; i < len(text); i++ {
		switch b := text[i]; {
		case b >= '0' && b <= ';':
		case b == 'm', b == 'K', b == 'G', b == 'C', b == 'D':
			return i + 1
		default:
			return 0
		}
	}
	return 0
}

// leastRows returns how many rows plain text is sure to move down, on a screen of that width.
func leastRows(text []byte, cols int) int {
	rows := 0
	for line := range bytes.Lines(text) {
		if line[len(line)-1] == '\n' {
			rows++
		}
		if len(line) > 2*cols { // a shorter line is not worth the count
			rows += leastWraps(line, cols)
		}
	}
	return rows
}

// leastWraps counts only ASCII, since other characters may have no width, and starts again wherever the cursor may go back.
func leastWraps(line []byte, cols int) int {
	wraps, filled := 0, 0
	for at := 0; at < len(line); at++ {
		switch b := line[at]; {
		case isPrintableASCII(b) && filled == cols:
			wraps++
			filled = 1
		case isPrintableASCII(b):
			filled++
		case b == esc:
			length, isLink := sequenceLength(line[at:])
			at += length - 1
			if !isLink && line[at] != 'm' {
				filled = 0
			}
		case b == '\r', b == backspace:
			filled = 0
		}
	}
	return wraps
}

// setsRepeatedCharacter reports whether plain text is sure to change what a later REP repeats: the last lone ASCII character.
func setsRepeatedCharacter(text []byte) bool {
	for at := 0; at+1 < len(text); at++ {
		if text[at] == esc {
			length, _ := sequenceLength(text[at:])
			at += length - 1
		} else if isPrintableASCII(text[at]) && text[at+1] < utf8.RuneSelf {
			return true
		}
	}
	return false
}

// takePen gives the cursor the colours and the link that it would have after plain text, and draws nothing.
func (s *Screen) takePen(text []byte) {
	cursor := s.showing().cursor
	if link := lastLink(text); link != nil {
		uv.ReadLink(link, &cursor.Link)
	}
	if s.penParser == nil {
		s.penParser = &ansi.Parser{}
		s.penParser.SetParamsSize(parser.MaxParamsSize)
		s.penParser.SetHandler(ansi.Handler{HandleCsi: func(_ ansi.Cmd, p ansi.Params) { uv.ReadStyle(p, &s.pen) }})
	}
	for rest := text[lastReset(text):]; ; {
		at := bytes.IndexByte(rest, esc)
		if at < 0 {
			break
		}
		length, _ := sequenceLength(rest[at:])
		if sequence := rest[at : at+length]; sequence[length-1] == 'm' {
			s.penParser.Parse(sequence)
		}
		rest = rest[at+length:]
	}
	cursor.Pen = s.pen
}

// lastReset returns where plain text last resets the pen, or 0.
func lastReset(text []byte) int {
	for at := len(text); at > 0; {
		at = bytes.LastIndexByte(text[:at], esc)
		if at < 0 {
			break
		}
		if bytes.HasPrefix(text[at:], []byte("\x1b[m")) || bytes.HasPrefix(text[at:], []byte("\x1b[0m")) {
			return at
		}
	}
	return 0
}

// lastLink returns the body of the last OSC 8 in plain text, or nil.
func lastLink(text []byte) (body []byte) {
	for {
		at := bytes.Index(text, []byte(linkStart))
		if at < 0 {
			return body
		}
		body, text, _ = bytes.Cut(text[at+len("\x1b]"):], []byte{bel})
	}
}
