package hold

import (
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"fl/lib/agent"
	"fl/lib/fault"
	"fl/lib/hold/screen"
	"fl/lib/proc"
	"fl/lib/state"
	"fl/lib/text"
)

const (
	readyTime   = 30 * time.Second // for an agent that is starting to take a message
	confirmTime = 20 * time.Second // for it to show that it has, even a long one on a busy machine
)

// paste returns the input that puts text in the agent's input box.
func (h *holder) paste(message string) string {
	typed := h.kind.Literal(strings.TrimRight(text.Printable(message), "\n"))
	if h.screen.Pastes() || h.kind.Reports() {
		return ansi.BracketedPasteStart + typed + ansi.BracketedPasteEnd
	}
	return typed
}

// send types a message and submits it. Where the agent reports its state, it returns only once that shows
// the new turn, so a wait that follows cannot see the idle before it. It never types anything twice.
func (h *holder) send(message string) error {
	h.sending.Lock()
	defer h.sending.Unlock()
	if _, err := h.awaitAwake(); err != nil {
		return err
	}
	h.await(readyTime, func() bool { return h.state() != state.Starting || h.queued() })
	h.closeLimitMenu()
	h.await(briefTime, func() bool { return h.tracker.held == nil || h.tracker.onScreen.dialog })
	if err := h.awaitListening(); err != nil {
		return err
	}
	if err := h.awaitKeyboard(); err != nil {
		return err
	}
	pause, err := h.typeMessage(message)
	if err != nil {
		return err
	}
	if err := h.awaitEcho(); err != nil {
		return err
	}
	time.Sleep(pause)
	taken, err := h.submit(message)
	if err != nil || taken == nil {
		return err
	}
	if agent.IsCommand(message) {
		h.await(time.Second, taken) // many start no turn
		return nil
	}
	h.repeatEnter(taken)
	if !h.await(confirmTime, taken) {
		return h.typedBut("has not started on it")
	}
	return nil
}

// awaitListening waits until an agent that reports nothing has first read its terminal and drawn its screen.
// Keys that come sooner are often thrown away.
func (h *holder) awaitListening() error {
	const firstDrawTime = 2 * time.Second // a spinner never settles
	isAgent := h.kind.Name != agent.Program && h.kind.Name != agent.Shell
	if !isAgent || h.kind.Reports() || h.hasListened {
		return nil
	}
	listens := h.await(readyTime, func() bool { return h.state() == state.Starting || h.AwaitsInput() })
	if !listens && proc.SeesReaders {
		return fault.New(fault.Refused, "%s is not reading its terminal", h.Task.Name).
			Hint("see its screen: fl peek %[1]s; or type all the same: fl send %[1]s --keys TEXT enter", h.Task.Name).
			Offer(fault.ShowTerminal, h.Task.ID)
	}
	h.await(firstDrawTime, func() bool { return !h.tracker.unread })
	h.locked(func() { h.hasListened = h.state() != state.Starting })
	return nil
}

// drawingTime is the longest that an agent is given to finish drawing its input box.
const drawingTime = 5 * time.Second

// mayBeDrawing reports whether what looks like a draft may only be a screen that is behind. An agent reports its new turn
// before it wipes the message, and the cursor crosses other text while a frame is drawn.
func (h *holder) mayBeDrawing() bool {
	if h.tracker.current().dialog || !h.hasDraft() {
		return false
	}
	lastKey := h.trust.lastKey
	if !lastKey.After(h.submitted) { // nobody has typed a draft
		return true
	}
	return h.tracker.unread || h.tracker.now.Sub(lastKey) < drawTime
}

// typeMessage puts a message in the input box, and returns how long to wait before Enter.
func (h *holder) typeMessage(message string) (pause time.Duration, err error) {
	err = h.ended()
	drawnBy := time.Now().Add(drawingTime)
	h.await(confirmTime, func() bool {
		if h.mayBeDrawing() && h.tracker.now.Before(drawnBy) {
			return false
		}
		err = h.refusal(message)
		if err != nil {
			return true
		}
		h.write([]byte(h.paste(message)))
		if !h.tracker.isShell && !h.lineMode() {
			pause = h.kind.EnterDelay()
		}
		return true
	})
	return pause, err
}

// submit presses Enter. It returns what tells that the agent has taken the message, or nil if nothing can.
func (h *holder) submit(message string) (taken func() bool, err error) {
	err = h.ended()
	h.locked(func() {
		err = h.dialogRefusal()
		if err != nil {
			return
		}
		h.write([]byte("\r"))
		h.submitted = h.tracker.now
		h.sleep.enter(h.state())
		taken = h.tracker.signOfNextPrompt(h.hasQueuedMessage)
		if taken == nil && h.kind.ViewCompletesSignals() { // during a turn, a message leaves the input box for the agent's queue
			taken = func() bool { return !h.hasDraft() }
		}
		if h.kind.StartsAfresh(message) { // Codex tells of it only at the next prompt
			h.next.Conversation = state.Conversation{}
		}
		h.tracker.look()
		h.tracker.submitted()
	})
	return taken, err
}

// signOfNextPrompt returns what turns true once the agent has taken another prompt, or nil if it will give no sign.
func (t *tracker) signOfNextPrompt(isQueued func() bool) func() bool {
	turns, prompts := t.turns, t.prompts
	if t.said.state == state.Working {
		if !t.hooked {
			return nil
		}
		return func() bool { return t.prompts > prompts || isQueued() }
	}
	if t.source != fromTerminal && !t.reports {
		return nil
	}
	return func() bool { return t.turns > turns }
}

// hasQueuedMessage reports whether what was in the input box has left it for the agent's own queue.
func (h *holder) hasQueuedMessage() bool {
	return h.kind.View(h.screen.Lines()).Queued && !h.hasDraft()
}

func (h *holder) ended() *fault.Error {
	return fault.New(fault.Failed, "%s has ended", h.Task.Name).Hint("fl resume %s", h.Task.Name).
		Offer(fault.Resume, h.Task.ID)
}

// typedBut is the error for a message that may yet arrive.
func (h *holder) typedBut(trouble string) error {
	return fault.New(fault.Failed, "the message was typed, but %s %s", h.Task.Name, trouble).
		Hint("see its screen before sending again: fl peek %s", h.Task.Name).Offer(fault.ShowTerminal, h.Task.ID)
}

func (h *holder) dialogRefusal() error {
	if c := h.tracker.current(); c.dialog {
		return fault.New(fault.Refused, "%s has a dialog up, which Enter would answer: %s", h.Task.Name, c.message).
			Hint("see it with: fl status %[1]s; answer it with: fl answer %[1]s yes, or no, a number or text", h.Task.Name).
			Offer(fault.ShowTerminal, h.Task.ID)
	}
	return nil
}

// refusal says why typing text now would do something other than deliver it.
func (h *holder) refusal(text string) error {
	name := h.Task.Name
	if !h.tracker.isShell {
		h.tracker.readScreen(h) // a menu may have opened this instant
	}
	switch {
	case h.queued():
		return fault.New(fault.Refused, "%s is queued", name).Hint("fl wait %[1]s; or start it now: fl resume --now %[1]s", name).
			Offer(fault.StartNow, h.Task.ID)
	case h.kind.HidesDialogs():
		return fault.New(fault.Refused, "fl cannot tell whether %s has a dialog up, which Enter would answer", name).
			Hint("type it there: fl attach %[1]s; or look with fl peek %[1]s, and press keys: fl send %[1]s --keys KEY...", name).
			Offer(fault.ShowTerminal, h.Task.ID)
	case h.state() == state.Starting:
		return fault.New(fault.Refused, "%s is still starting", name).Hint("see its screen: fl peek %s", name).
			Offer(fault.ShowTerminal, h.Task.ID)
	case h.tracker.current().dialog:
		return h.dialogRefusal()
	case h.hasDraft():
		return fault.New(fault.Refused, "%s has unsent text in its input box, which this would join", name).
			Hint("finish it with: fl attach %[1]s; or clear it with: fl send %[1]s --keys ctrl-u", name).
			Offer(fault.ShowTerminal, h.Task.ID)
	case h.lineMode() && slices.ContainsFunc(strings.Split(text, "\n"), func(line string) bool { return len(line) > proc.MaxLine }):
		return fault.New(fault.Failed, "%s reads a line at a time, and its terminal would cut one longer than %d bytes", name, proc.MaxLine).
			Hint("break the line, or put the text in a file and send its name")
	}
	return nil
}

func (h *holder) hasDraft() bool { return h.kind.HasDraft(inputBox(h.screen)) }

func inputBox(s *screen.Screen) agent.InputBox {
	before, after := s.AroundCursor()
	return agent.InputBox{Screen: s.Lines(), Before: before, After: after}
}
