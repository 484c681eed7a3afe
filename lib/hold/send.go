package hold

import (
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/sys/unix"

	"fl/lib/agent"
	"fl/lib/fault"
	"fl/lib/proc"
	"fl/lib/state"
	"fl/lib/text"
)

const (
	readyTime   = 30 * time.Second // for an agent that is starting to take a message
	confirmTime = 10 * time.Second // for it to show that it has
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
func (h *holder) send(text string) error {
	h.sending.Lock()
	defer h.sending.Unlock()
	var t *tracker
	h.await(readyTime, func() bool {
		t = h.tracker
		return h.state() != state.Starting || h.queued()
	})

	err, pause := error(h.ended()), time.Duration(0)
	h.locked(func() {
		if err = h.refusal(text); err != nil {
			return
		}
		h.write([]byte(h.paste(text)))
		if !t.isShell && !h.lineMode() {
			pause = h.kind.EnterDelay()
		}
	})
	if err != nil {
		return err
	}
	time.Sleep(pause)

	var taken func() bool
	err = h.ended()
	h.locked(func() {
		if err = h.dialogRefusal(); err != nil {
			return
		}
		h.write([]byte("\r"))
		turns, prompts := t.turns, t.prompts
		switch working := t.said.state == state.Working; {
		case working && t.hooked:
			taken = func() bool { return t.prompts > prompts }
		case !working && (t.source == fromTerminal || t.reports):
			taken = func() bool { return t.turns > turns }
		}
		if h.kind.StartsAfresh(text) { // Codex tells of it only at the next prompt
			h.next.Conversation = state.Conversation{}
		}
		t.look()
		t.submitted()
	})
	switch {
	case taken == nil:
	case agent.IsCommand(text):
		h.await(time.Second, taken) // many start no turn
	case !h.await(confirmTime, taken):
		return fault.New(fault.Failed, "the message was typed, but %s has not started on it", h.Task.Name).
			Hint("see its screen before sending again: fl peek %s", h.Task.Name)
	}
	return err
}

func (h *holder) ended() *fault.Error {
	return fault.New(fault.Failed, "%s has ended", h.Task.Name).Hint("fl resume %s", h.Task.Name)
}

func (h *holder) dialogRefusal() error {
	if c := h.tracker.current(); c.dialog {
		return fault.New(fault.Refused, "%s has a dialog up, which Enter would answer: %s", h.Task.Name, c.message).
			Hint("see it with: fl peek %[1]s; answer it with: fl send %[1]s --keys enter (or esc)", h.Task.Name)
	}
	return nil
}

// refusal says why typing text now would do something other than deliver it.
func (h *holder) refusal(text string) error {
	name := h.Task.Name
	if h.tracker.reports {
		h.tracker.readScreen(h) // a menu may have opened this instant
	}
	switch {
	case h.queued():
		return fault.New(fault.Refused, "%s is queued", name).Hint("fl wait %[1]s; or start it now: fl resume --now %[1]s", name)
	case h.state() == state.Starting:
		return fault.New(fault.Refused, "%s is still starting", name).Hint("see its screen: fl peek %s", name)
	case h.tracker.current().dialog:
		return h.dialogRefusal()
	case h.hasDraft():
		return fault.New(fault.Refused, "%s has unsent text in its input box, which this would join", name).
			Hint("finish it with: fl attach %[1]s; or clear it with: fl send %[1]s --keys ctrl-u", name)
	case h.lineMode() && slices.ContainsFunc(strings.Split(text, "\n"), func(line string) bool { return len(line) > proc.MaxLine }):
		return fault.New(fault.Failed, "%s reads a line at a time, and its terminal would cut one longer than %d bytes", name, proc.MaxLine).
			Hint("break the line, or put the text in a file and send its name")
	}
	return nil
}

func (h *holder) hasDraft() bool {
	before, after := h.screen.AroundCursor()
	return h.kind.HasDraft(agent.InputBox{Screen: h.screen.Lines(), Before: before, After: after})
}

func (h *holder) lineMode() bool {
	settings, err := unix.IoctlGetTermios(int(h.terminal.Fd()), proc.GetTermios)
	return err == nil && settings.Lflag&unix.ICANON != 0
}

// press types keys one at a time, and gives a waiting agent a moment to show that they answered it.
func (h *holder) press(keys []string) error {
	const gap = 100 * time.Millisecond // or Esc and the next key would read as one Alt chord
	h.sending.Lock()
	defer h.sending.Unlock()
	// Claude Code and Codex ignore keys for a moment after a dialog opens, in case they were meant for the input box.
	const deafTime = time.Second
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
	for _, prefix := range []string{"ctrl-", "ctrl+", "c-"} {
		if letter, ok := strings.CutPrefix(name, prefix); ok && len(letter) == 1 {
			return string(letter[0] & 0x1f)
		}
	}
	return key
}
