package hold

import (
	"bytes"
	"runtime/debug"
	"slices"

	"fl/lib/hold/screen"
)

// The emulator's cells are most of a holder's heap. While its agent sleeps and nobody asks for the screen, a holder keeps
// only the bytes that draw it.

// releaseMemory gives back what a holder that has fallen quiet does not need.
func (h *holder) releaseMemory() {
	h.mu.Lock()
	if h.sleep.phase == asleep && h.screen != nil && !h.over {
		h.packScreen()
	}
	h.mu.Unlock()
	debug.FreeOSMemory()
}

// packScreen drops the emulator, unless a repaint would not bring back the very same screen and history.
func (h *holder) packScreen() {
	scrollAway := bytes.Repeat([]byte("\n"), h.Size.Rows) // a new emulator shows nothing that needs it
	packed := bytes.Replace(h.screen.Repaint(true), scrollAway, nil, 1)
	if slices.Equal(h.drawn(packed).Styled(screen.HistoryLines), h.screen.Styled(screen.HistoryLines)) {
		h.screen, h.sleep.packed = nil, packed
	}
}

// unpackScreen makes sure that there is an emulator. The lock must be held.
func (h *holder) unpackScreen() {
	if h.sleep.packed != nil {
		h.useScreen(h.drawn(h.sleep.packed))
		h.sleep.packed = nil
	}
}

func (h *holder) drawn(repaint []byte) *screen.Screen {
	s := screen.New(h.Size.Cols, h.Size.Rows)
	s.Write(repaint)
	return s
}
