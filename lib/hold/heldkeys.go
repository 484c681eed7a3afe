package hold

import "time"

// What viewers type while their agent sleeps or wakes is kept for its input box. All but replayKeys needs the holder's lock.

// heldKeys is what viewers have typed while the agent could not take it.
type heldKeys struct {
	input      [][]byte
	lastAt     time.Time // when a key was last held, or the woken agent was shown
	replaying  bool
	replayedAt time.Time
}

// holdsKeys reports whether a key that is typed now must wait. A dialog gets keys once the user has paused to read it.
func (h *holder) holdsKeys() bool {
	s := &h.sleep
	if s.phase != awake {
		return true
	}
	if len(s.keys.input) == 0 {
		return false
	}
	return !h.tracker.current().dialog || h.tracker.now.Sub(s.keys.lastAt) < deafTime
}

func (h *holder) holdKeys(input []byte) {
	if len(input) == 0 {
		return
	}
	keys := &h.sleep.keys
	keys.input = append(keys.input, input)
	keys.lastAt = h.tracker.now
}

func (h *holder) canReplayKeys() bool {
	return len(h.sleep.keys.input) > 0 && h.tracker.ready && !h.tracker.current().dialog
}

func (h *holder) replayKeysSoon() {
	if h.sleep.keys.replaying || !h.canReplayKeys() {
		return
	}
	h.sleep.keys.replaying = true
	go h.replayKeys()
}

// replayKeys types the keys that were held, for as long as the input box can take them.
func (h *holder) replayKeys() {
	keys := &h.sleep.keys
	for {
		var pause time.Duration
		var replayed bool
		h.locked(func() {
			replayed = h.canReplayKeys()
			keys.replaying = replayed
			if replayed {
				pause = h.replayNextKey()
			}
		})
		if !replayed {
			return
		}
		time.Sleep(pause)
	}
}

// replayNextKey types the first held input, and returns how long to pause: Enter and its like would be taken for part of a paste.
func (h *holder) replayNextKey() (pause time.Duration) {
	const gap = 200 * time.Millisecond
	keys := &h.sleep.keys
	next := keys.input[0]
	keys.input = keys.input[1:]
	keys.replayedAt = h.tracker.now
	h.write(next)
	isText := func(input []byte) bool { return input[0] >= ' ' }
	if isText(next) && len(keys.input) > 0 && isText(keys.input[0]) {
		return 0
	}
	return gap
}

// isDrawingReplay reports whether the screen may not yet show the keys that were replayed, and so may hide a draft.
func (h *holder) isDrawingReplay() bool {
	t, replayedAt := h.tracker, h.sleep.keys.replayedAt
	isDrawn := t.lastOutput.After(replayedAt) && !t.unread
	return !isDrawn && t.now.Sub(replayedAt) < briefTime
}
