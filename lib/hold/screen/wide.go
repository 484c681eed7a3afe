package screen

import (
	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
)

// x/vt loses a wide character that does not fit its row, and writes over one that just fits.

// emulateText is emulate for text that may have wide characters.
func (s *Screen) emulateText(text []byte) {
	for {
		start, end := firstWide(text)
		s.emulate(text[:start])
		if start == end {
			return
		}
		s.emulateWide(text[start:end])
		text = text[end:]
	}
}

// firstWide returns where the first wide character starts and ends, or the length twice if there is none.
func firstWide(text []byte) (start, end int) {
	const lowestLead = 0xe1 // of a wide character in UTF-8
	for start < len(text) {
		if text[start] < lowestLead {
			start++
			continue
		}
		cluster, width := ansi.FirstGraphemeCluster(text[start:], ansi.GraphemeWidth)
		if width > 1 {
			return start, start + len(cluster)
		}
		start += max(1, len(cluster))
	}
	return len(text), len(text)
}

func (s *Screen) emulateWide(character []byte) {
	cols, _ := s.Size()
	at := s.emu.CursorPosition()
	_, wrapIsOff := s.modes[wrapMode]
	switch {
	case at.X < cols-2, cols < 3, wrapIsOff, s.wrapIsPending():
		s.emulate(character)
	case at.X == cols-1:
		s.mark(at.X-1, at.Y, wrapMark)
		s.emulate(append([]byte("\r\n"), character...))
	default:
		s.emulate([]byte("  ")) // which leaves the wrap pending
		s.emu.SetCell(at.X, at.Y, &uv.Cell{Content: string(character), Width: 2, Style: s.pen})
	}
}
