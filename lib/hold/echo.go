package hold

import (
	"strings"
	"time"

	"fl/lib/fault"
)

// An agent whose View completes its signals shows what it has been typed, so fl goes on only once it has seen that.

// awaitKeyboard waits until a new agent takes keys: it draws its input box first, and loses what comes in between.
// A dot is typed until one shows, and is then erased, so that no message is ever typed twice.
func (h *holder) awaitKeyboard() error {
	const retypeTime = 500 * time.Millisecond
	var needed bool
	h.locked(func() {
		t := h.tracker
		needed = h.kind.ViewCompletesSignals() && t.ready && t.turnBegan.IsZero() && !h.showsDraftOrDialog()
	})
	if !needed {
		return nil
	}
	// A conversation is loaded some time after the input box is first drawn, and keys are lost meanwhile.
	h.await(readyTime, func() bool {
		resumes := h.Plan.Conversation.Transcript != ""
		view := h.kind.View(h.Lines())
		isLoaded := view.State != "" && !view.Blank && !h.tracker.unread
		return !resumes || isLoaded
	})
	var dots int
	var typedAt time.Time
	shown := h.await(readyTime, func() bool {
		if h.showsDraftOrDialog() {
			return true
		}
		if time.Since(typedAt) > retypeTime {
			h.write([]byte("."))
			dots, typedAt = dots+1, time.Now()
		}
		return false
	})
	h.locked(func() { h.write([]byte(strings.Repeat(keyInput("backspace", false), dots))) })
	if !shown {
		return fault.New(fault.Refused, "%s is not taking keys", h.Task.Name).Hint("see its screen: fl peek %s", h.Task.Name).
			Offer(fault.ShowTerminal, h.Task.ID)
	}
	// The box is missing from a frame that is half drawn, so only a still screen shows that the dots have gone.
	h.await(confirmTime, func() bool { return !h.hasDraft() && !h.tracker.unread }) // what is left is refused as a draft
	return nil
}

func (h *holder) showsDraftOrDialog() bool { return h.hasDraft() || h.tracker.current().dialog }

// awaitEcho waits until the agent shows what was pasted. An Enter that it read with the paste would be a new line.
func (h *holder) awaitEcho() error {
	if h.kind.ViewCompletesSignals() && !h.await(confirmTime, h.showsDraftOrDialog) {
		return h.typedBut("does not show it")
	}
	return nil
}

// repeatEnter presses Enter again while the message is still in the input box. A busy agent can take the first for a
// part of the paste, which only adds a blank line.
func (h *holder) repeatEnter(taken func() bool) {
	const tries, patience = 3, 2 * time.Second
	for range tries {
		if !h.kind.ViewCompletesSignals() || h.await(patience, taken) {
			return
		}
		h.locked(func() {
			if !taken() && h.hasDraft() && h.kind.Dialog(h.Lines()) == "" {
				h.write([]byte("\r"))
			}
		})
	}
}
