package screen

import (
	"bytes"
	"unicode/utf8"
)

const (
	esc = 0x1b
	bel = 0x07
	can = 0x18
	sub = 0x1a

	// maxSequence bounds what is held back. Longer strings are images or clipboards, and of no use here.
	maxSequence = 16 << 10
)

// filter takes OSC, DCS and like strings out of a stream, because x/vt ends them at a 0x9C inside a UTF-8
// character. It holds back a sequence or character that a read has cut, so the emulator sees only whole ones.
type filter struct {
	pending  []byte
	skipping bool // inside a string that outgrew maxSequence
}

// feed passes on the pieces of data in order: OSC bodies to osc, "" for other strings, and all that is not a string to text.
func (f *filter) feed(data []byte, text func([]byte), osc func(string)) {
	if len(f.pending) > 0 {
		data = append(f.pending, data...)
	}
	f.pending = nil
	start := 0 // of the text not yet passed on
	for at := 0; ; {
		i := bytes.IndexByte(data[at:], esc)
		if i < 0 {
			whole := len(data) - partialRune(data[start:])
			text(data[start:whole])
			f.pending = bytes.Clone(data[whole:])
			return
		}
		at += i
		length, isString := sequenceLength(data[at:])
		if length > 0 && !isString {
			at += length
			continue
		}
		text(data[start:at])
		if length == 0 {
			f.hold(data[at:], isString)
			return
		}
		if data[at+1] == ']' && !f.skipping {
			osc(string(bytes.TrimRight(bytes.TrimSuffix(data[at+2:at+length], []byte("\x1b\\")), "\a")))
		} else {
			osc("")
		}
		f.skipping = false
		at += length
		start = at
	}
}

func (f *filter) hold(rest []byte, isString bool) {
	switch {
	case len(rest) <= maxSequence:
		f.pending = bytes.Clone(rest)
	case isString:
		f.pending, f.skipping = []byte{esc, rest[1], rest[len(rest)-1]}, true
	}
}

// unfinished returns the bytes that put another terminal in the middle of the same sequence.
func (f *filter) unfinished() []byte {
	if f.skipping {
		return []byte("\x1b]65535;") // an OSC that means nothing swallows the rest
	}
	return f.pending
}

// sequenceLength returns the length of the escape sequence that data starts with, or 0 if it is unfinished.
func sequenceLength(data []byte) (length int, isString bool) {
	if len(data) < 2 {
		return 0, false
	}
	firstFinal := byte(0x30)
	from := 1
	switch data[1] {
	case ']', 'P', 'X', '^', '_':
		return stringLength(data), true
	case '[':
		firstFinal, from = 0x40, 2
	}
	for i := from; i < len(data); i++ {
		if b := data[i]; b == esc || b >= utf8.RuneSelf {
			return i, false
		} else if b >= firstFinal || b == can || b == sub {
			return i + 1, false
		}
	}
	return 0, false
}

func stringLength(data []byte) int {
	for i := 2; i < len(data); i++ {
		switch b := data[i]; {
		case b == bel && data[1] == ']', b == can, b == sub:
			return i + 1
		case b != esc:
		case i+1 == len(data):
			return 0
		case data[i+1] == '\\':
			return i + 2
		default: // any other escape cuts the string short
			return i
		}
	}
	return 0
}

// partialRune returns how many bytes at the end of data begin a character without finishing it.
func partialRune(data []byte) int {
	for n := 1; n < utf8.UTFMax && n <= len(data); n++ {
		if tail := data[len(data)-n:]; utf8.RuneStart(tail[0]) {
			if utf8.FullRune(tail) {
				break
			}
			return n
		}
	}
	return 0
}
