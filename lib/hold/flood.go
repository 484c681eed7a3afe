package hold

import "time"

// The screen takes in a flood without drawing it, so the holder reads far faster than it can look, or a terminal can show.

const (
	floodBytes = 32 << 10 // within floodTime, which is more than an agent's own frames come to
	floodTime  = 50 * time.Millisecond

	viewerLag    = 256 << 10             // bytes queued for a viewer, past which the program is slowed down
	slowByteTime = 400 * time.Nanosecond // to 2.5 MB a second, and no further
)

// flow measures how fast output comes.
type flow struct {
	since    time.Time
	bytes    int
	glanceAt time.Time // when to look at the screen, after output that came too fast to look each time
}

// countOutput takes the length of a read, ahead of output.
func (t *tracker) countOutput(length int) {
	if t.now.Sub(t.flow.since) >= floodTime {
		t.flow.since, t.flow.bytes = t.now, 0
	}
	t.flow.bytes += length
}

// glanceUnlessFlooded looks at the screen now or, in a flood, has tick do so in a moment.
func (t *tracker) glanceUnlessFlooded(s sight) {
	if t.flow.bytes <= floodBytes {
		t.glance(s)
	} else if t.flow.glanceAt.IsZero() {
		t.flow.glanceAt = t.flow.since.Add(floodTime)
	}
}

// viewerLags reports whether a viewer is on its way to losing output. One that has lost some already waits for a repaint,
// and holds nothing up. The lock must be held.
func (h *holder) viewerLags() bool {
	for _, v := range h.viewers {
		if v.length() > viewerLag {
			return true
		}
	}
	return false
}
