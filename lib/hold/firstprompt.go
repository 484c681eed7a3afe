package hold

import (
	"time"

	"fl/lib/agent"
	"fl/lib/diag"
)

// pasteFirstPrompt types a prompt that could not be an argument, once the agent is at its input box.
func (h *holder) pasteFirstPrompt() {
	if h.Plan.Paste != "" && h.tracker.ready && !h.tracker.current().dialog {
		prompt := h.Plan.Paste
		h.Plan.Paste = ""
		if h.kind.ViewCompletesSignals() {
			go h.sendFirstPrompt(prompt)
			return
		}
		h.write([]byte(h.paste(prompt) + "\r"))
		h.submitted = h.tracker.now
	}
}

// sendFirstPrompt types the prompt step by step, as the screen shows each. Nobody waits to hear if it cannot.
func (h *holder) sendFirstPrompt(prompt string) {
	if err := h.typeFirstPrompt(prompt); err != nil {
		diag.Errorf("type the first prompt: %v", err)
	}
}

func (h *holder) typeFirstPrompt(prompt string) error {
	if err := h.awaitKeyboard(); err != nil {
		return err
	}
	var deferred bool
	h.locked(func() {
		deferred = h.tracker.current().dialog
		if deferred {
			h.Plan.Paste = prompt // for when that dialog has gone
			return
		}
		h.write([]byte(h.paste(prompt)))
	})
	if deferred {
		return nil
	}
	if err := h.awaitEcho(); err != nil {
		return err
	}
	time.Sleep(h.kind.EnterDelay())
	taken, err := h.submit(prompt)
	if err == nil && taken != nil && !agent.IsCommand(prompt) {
		h.repeatEnter(taken)
	}
	return err
}
