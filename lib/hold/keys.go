package hold

import (
	"strings"
	"time"

	"fl/lib/state"
)

// press types keys one at a time, and gives a waiting agent a moment to show that they answered it.
func (h *holder) press(keys []string) error {
	const gap = 100 * time.Millisecond // or Esc and the next key would read as one Alt chord
	h.sending.Lock()
	defer h.sending.Unlock()
	if err := h.awaitAwakeForKeys(); err != nil {
		return err
	}
	h.await(deafTime, func() bool {
		return !h.tracker.reports || h.state() != state.Waiting || time.Since(h.status.Since) > deafTime
	})
	var turns int
	var was state.State
	for i, key := range keys {
		if i > 0 {
			time.Sleep(gap)
		}
		h.locked(func() {
			turns, was = h.tracker.turns, h.state()
			input := keyInput(key, h.screen.ApplicationCursor())
			h.write([]byte(input))
			h.noteKey(input)
			if h.tracker.look(); input == "\r" {
				h.tracker.submitted()
			}
		})
	}
	if was.Busy() {
		h.await(time.Second, func() bool { return h.state() != was || h.tracker.turns > turns })
	} else {
		time.Sleep(gap)
	}
	return nil
}

// keyInput returns the bytes for a named key. Anything else stands for itself.
func keyInput(key string, applicationCursor bool) string {
	name := strings.ToLower(key)
	if final, ok := map[string]string{"up": "A", "down": "B", "right": "C", "left": "D", "home": "H", "end": "F"}[name]; ok {
		if applicationCursor {
			return "\x1bO" + final
		}
		return "\x1b[" + final
	}
	if input, ok := map[string]string{
		"enter": "\r", "return": "\r", "esc": "\x1b", "escape": "\x1b", "tab": "\t", "shift-tab": "\x1b[Z", "space": " ", "backspace": "\x7f",
	}[name]; ok {
		return input
	}
	for _, prefix := range ctrlPrefixes {
		if letter, ok := strings.CutPrefix(name, prefix); ok && len(letter) == 1 {
			return string(letter[0] & 0x1f)
		}
	}
	return key
}
