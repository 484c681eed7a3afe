package hold

import (
	"time"

	"fl/lib/agent"
	"fl/lib/fault"
	"fl/lib/state"
	"fl/lib/text"
)

// An answer is given with the dialog's own keys, so the agent treats it as the user's and the dialog stays usable.
// Each key is pressed only while the screen shows that very dialog, and Enter only once the cursor is seen on the option.

// deafTime is how long Claude Code and Codex ignore keys after a dialog opens, in case they were meant for the input box.
const deafTime = time.Second

// answer answers the question that is being asked, if it has that id or none is given.
func (h *holder) answer(words, id string) error {
	asked, err := h.awaitQuestion(id)
	if err != nil {
		return err
	}
	choice, err := asked.asking.Choose(words)
	if err != nil {
		return fault.New(fault.Usage, "%q does not answer %s: %v", text.Headline(words, 40), h.Task.Name, err).
			Hint("see the question and its options: fl status %s", h.Task.Name).Offer(fault.ShowTerminal, h.Task.ID)
	}
	if err := h.give(asked, choice); err != nil {
		return err
	}
	if choice.Message != "" {
		return h.giveReason(choice.Message)
	}
	return nil
}

// awaitQuestion returns the question that an answer is for. That is settled before any wait for the keyboard,
// so that an answer which loses a race is refused, not given to the next dialog.
func (h *holder) awaitQuestion(id string) (asked *question, err error) {
	err = h.ended()
	h.await(briefTime, func() bool {
		waiting := h.tracker.current()
		asked = h.questions.current
		switch {
		case waiting.state != state.Waiting:
			err = fault.New(fault.Refused, "%s is not asking anything", h.Task.Name).Hint("see what it is doing: fl status %s", h.Task.Name)
		case h.questions.answering, h.tracker.now.Sub(h.questions.keyAt) < settleTime:
			err = h.questionChanged()
		case id != "" && h.next.QuestionID != id:
			err = h.questionChanged()
		case asked == nil:
			err = h.unreadable(waiting)
			return false // it may not have been drawn yet
		default:
			err = nil
		}
		return true
	})
	return asked, err
}

func (h *holder) questionChanged() error {
	return fault.New(fault.Refused, "%s is no longer asking that", h.Task.Name).
		Hint("see what it asks now: fl status %s", h.Task.Name)
}

func (h *holder) unreadable(waiting condition) error {
	hint := "answer it there: fl attach %[1]s; or look with fl peek %[1]s, and press keys: fl send %[1]s --keys KEY..."
	if !waiting.dialog {
		hint = "see it with: fl peek %[1]s; type the answer with: fl send %[1]s TEXT"
	}
	return fault.New(fault.Refused, "fl sees no options to choose from in what %s asks: %s", h.Task.Name, waiting.message).
		Hint(hint, h.Task.Name).Offer(fault.ShowTerminal, h.Task.ID)
}

// give carries out a choice, and returns once the agent is at work, at rest, or asking something else.
func (h *holder) give(asked *question, choice agent.Choice) error {
	h.sending.Lock()
	defer h.sending.Unlock()
	h.await(deafTime, func() bool { return !h.tracker.reports || time.Since(asked.shownAt) > deafTime })
	h.await(briefTime, func() bool { return time.Since(h.trust.lastKey) > settleTime }) // for the screen to show that key
	h.locked(func() { h.questions.answering = true })
	a := &answerer{holder: h, asked: asked, signature: asked.asking.Signature()}
	err := a.choose(choice)
	if err == nil {
		err = a.confirm()
	}
	h.locked(func() {
		h.questions.answering, h.questions.lookedAt = false, time.Time{}
		if a.pressed && h.questions.current == asked {
			h.closeRequest()
			h.dropQuestion()
		}
	})
	if err == nil {
		h.await(briefTime, func() bool { return h.state() != state.Waiting || h.questions.current != nil })
	}
	return err
}

// giveReason tells the agent why it was refused, once it is back at its input box.
func (h *holder) giveReason(reason string) error {
	h.await(briefTime, func() bool { return !h.state().Busy() && !h.tracker.unread })
	if err := h.send(reason); err != nil {
		return fault.New(fault.Failed, "the request was refused, but the reason was not delivered: %v", err).
			Hint("see its screen: fl peek %[1]s; then: fl send %[1]s TEXT", h.Task.Name).Offer(fault.ShowTerminal, h.Task.ID)
	}
	return nil
}
