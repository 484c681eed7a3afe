package hold

import (
	"context"
	"time"

	"fl/lib/agent"
	"fl/lib/proc"
	"fl/lib/state"
)

// How a holder tells a usage limit from another failure, and sees its agent through it.

// afterLimit is what an agent is told once its limit has reset.
const afterLimit = "A usage limit stopped your last turn. Continue from where you left off."

const (
	transcriptTime = 8 * time.Second // for a failure to reach the transcript, on a busy machine
	clockCheck     = time.Minute     // timers stand still while a laptop sleeps, so a pause looks at the clock this often
)

// examination is the holder's work on its agent's failures.
type examination struct {
	underWay bool
	failures int       // how many of the tracker's have been taken up
	since    time.Time // a failure in the transcript is a new one only if it is later
}

// examining reports whether a failure may yet prove to be a limit, so that nothing can be published. The lock must be held.
func (h *holder) examining() bool {
	isNew := h.tracker.failures != h.examination.failures
	if isNew && !h.examination.underWay && h.kind.TellsLimits() {
		h.examination.failures = h.tracker.failures
		h.examination.underWay = h.tracker.hooked && h.tracker.failures > 0 // without hooks, no transcript is known
		if h.examination.underWay {
			go h.examine(h.next.Conversation, h.examination.since, h.tracker.prompts)
		}
	}
	return h.examination.underWay
}

// examine waits for a failure to reach the transcript, and pauses the task if it is a limit.
func (h *holder) examine(c state.Conversation, since time.Time, prompts int) {
	var failure agent.TurnFailure
	found := proc.Await(context.Background(), transcriptTime, func() bool {
		failure = h.kind.LastFailure(c)
		return failure.Time.After(since)
	})
	h.locked(func() {
		h.examination.underWay = false
		if !found {
			return
		}
		hasMovedOn := h.tracker.prompts != prompts
		if hasMovedOn { // what was read may be the failure of the newer turn
			return
		}
		h.examination.since = failure.Time
		if failure.IsLimit {
			go h.rideOut(h.tracker.meetLimit(failure))
		}
	})
}

// rideOut has the agent go on once a limit is over, unless it has done so by then.
func (h *holder) rideOut(p *pause) {
	for time.Now().Before(p.tryAt) {
		time.Sleep(min(time.Until(p.tryAt), clockCheck))
		if !h.isPausedBy(p) {
			return
		}
	}
	var asksWhatToDo bool
	h.locked(func() { asksWhatToDo = h.kind.ShowsLimitMenu(h.screen.Lines()) })
	if !p.resets.IsZero() && !asksWhatToDo {
		time.Sleep(h.kind.ContinuesWithin())
	}
	if !h.isPausedBy(p) {
		return
	}
	if err := h.send(afterLimit); err != nil {
		h.locked(func() { p.obstacle = "cannot go on after its usage limit: " + err.Error() })
	}
}

func (h *holder) isPausedBy(p *pause) (paused bool) {
	h.locked(func() { paused = h.tracker.pause == p && !h.stopping })
	return paused
}

// closeLimitMenu clears the way for a message, if a paused agent is asking what to do about its limit.
func (h *holder) closeLimitMenu() {
	const tries = 3 // a menu ignores keys for a moment after it opens
	for range tries {
		if !h.escapeLimitMenu() {
			return
		}
		h.await(briefTime, func() bool { // the agent reports that the menu has gone before it redraws
			return !h.tracker.current().dialog && !h.kind.ShowsLimitMenu(h.screen.Lines())
		})
	}
}

// escapeLimitMenu presses Esc if that menu is up, and reports whether it was.
func (h *holder) escapeLimitMenu() (wasUp bool) {
	h.locked(func() {
		wasUp = h.tracker.pause != nil && h.kind.ShowsLimitMenu(h.screen.Lines())
		if wasUp {
			h.write([]byte(keyInput("esc", false)))
		}
	})
	return wasUp
}
