package hold

import (
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"fl/lib/agent"
	"fl/lib/diag"
	"fl/lib/state"
)

// While the agent waits, its dialog is read from the screen and published as a question. An id is good for one dialog
// only: it ends when the agent stops waiting, when the dialog reads differently, and at any key that may have answered it.
// All in this file needs the holder's lock.

const (
	lookTime    = 40 * time.Millisecond // between two looks that must agree, since a frame may be half drawn
	maxRequests = 16
)

// questioning is what a holder knows of its agent's dialog.
type questioning struct {
	current  *question
	latest   *question     // the last that was current, until its request has been closed
	requests []openRequest // that hooks have told of, oldest first

	look      *time.Timer
	lookedAt  time.Time
	lastSeen  string    // the signature at the last look, or "" for no menu
	seenSince time.Time // the first look that gave it
	keyAt     time.Time // of the last key that may have answered a dialog
	answering bool      // fl is pressing keys, so what the screen shows meanwhile is no new question
}

// question is a dialog that has been published.
type question struct {
	state.Question
	asking  agent.Asking
	shownAt time.Time
}

type openRequest struct {
	*agent.Request
	subagent string
}

// noteRequest keeps what a hook says is being asked, and forgets what an agent asked before its turn ended.
func (h *holder) noteRequest(hook agent.Hook) {
	q := &h.questions
	if slices.Contains([]string{"Stop", "StopFailure", "Interrupt", "SubagentStop"}, hook.Event) {
		q.requests = slices.DeleteFunc(q.requests, func(r openRequest) bool { return r.subagent == hook.Subagent })
	}
	if hook.Request != nil {
		q.requests = append(q.requests[max(0, len(q.requests)-maxRequests):], openRequest{Request: hook.Request, subagent: hook.Subagent})
		q.lookedAt = time.Time{}
	}
}

func (q *questioning) openRequests() []*agent.Request {
	requests := make([]*agent.Request, len(q.requests))
	for i, r := range q.requests {
		requests[i] = r.Request
	}
	return requests
}

// noteKey takes a key that the user has pressed.
func (h *holder) noteKey(input string) {
	h.trust.lastKey = h.tracker.now
	if isEnter(input) {
		h.sleep.enter(h.state())
	}
	if h.questions.current != nil && mayAnswer(input) {
		h.questions.keyAt = h.tracker.now
		h.dropQuestion()
	}
}

// isEnter reports whether input holds an Enter, in the kitty protocol or not.
func isEnter(input string) bool {
	return strings.Contains(input, "\r") || input == "\x1b[13u" || strings.HasPrefix(input, "\x1b[13;")
}

// mayAnswer reports whether input is more than an arrow, a turn of the wheel or a move of the mouse.
func mayAnswer(input string) bool {
	isArrow := len(input) > 2 && input[0] == '\x1b' && strings.ContainsAny(input[len(input)-1:], "ABCD")
	isMotion := slices.ContainsFunc([]string{"\x1b[<35;", "\x1b[<64;", "\x1b[<65;"}, func(prefix string) bool {
		return strings.HasPrefix(input, prefix)
	})
	return !isArrow && !isMotion
}

// watchQuestion has the screen read soon if the agent waits and that may have changed. A still dialog costs nothing.
func (h *holder) watchQuestion(now state.State) {
	q := &h.questions
	if now != state.Waiting {
		h.closeRequest()
		h.dropQuestion()
		return
	}
	if q.look == nil && !q.lookedAt.After(h.tracker.lastOutput) {
		q.look = time.AfterFunc(lookTime, func() { h.locked(h.lookAtDialog) })
	}
}

// closeRequest forgets the request that the latest question was about.
func (h *holder) closeRequest() {
	q := &h.questions
	closed := q.latest
	if closed == nil {
		return
	}
	q.latest = nil
	if i := closed.asking.Shows(q.openRequests()); i >= 0 {
		q.requests = slices.Delete(q.requests, i, i+1)
	} else if len(q.requests) == 1 {
		q.requests = nil
	}
}

func (h *holder) dropQuestion() {
	q := &h.questions
	q.lastSeen, q.lookedAt = "", time.Time{}
	if q.current == nil {
		return
	}
	q.current, h.next.QuestionID = nil, ""
	h.disk.add(func() { _ = h.Store.DropQuestion(h.Task.ID) }) // one that is left does not match the status
}

// Highlight is for agent.MenuScreen.
func (h *holder) Highlight(row int) string { return h.screen.Highlight(row) }

func (h *holder) lookAtDialog() {
	q, now := &h.questions, h.tracker.now
	q.look, q.lookedAt = nil, now
	waiting := h.tracker.current()
	if waiting.state != state.Waiting || q.answering {
		return
	}
	menu, found := h.kind.ReadMenu(h)
	var signature string
	if found {
		signature = menu.Signature()
	}
	if signature != q.lastSeen {
		q.lastSeen, q.seenSince, q.lookedAt = signature, now, time.Time{}
		return
	}
	if !found {
		h.dropQuestion()
		q.lookedAt = now
		return
	}
	asking := agent.Classify(menu, waiting.message)
	if h.isTooSoon(asking) {
		q.lookedAt = time.Time{}
		return
	}
	h.publishQuestion(asking)
}

// isTooSoon reports whether the agent has yet to act on a key, or the hook that has the whole request has yet to come.
func (h *holder) isTooSoon(asking agent.Asking) bool {
	q, now := &h.questions, h.tracker.now
	if now.Sub(q.keyAt) < settleTime {
		return true
	}
	hasRequest := asking.Kind == state.AsksPermission || asking.Kind == state.AsksPlan
	expectsHook := hasRequest && h.kind.TellsRequests() && h.tracker.hooked
	return expectsHook && asking.Shows(q.openRequests()) < 0 && now.Sub(q.seenSince) < drawTime
}

// publishQuestion makes a dialog the current question, unless it is that already.
func (h *holder) publishQuestion(asking agent.Asking) {
	q := &h.questions
	if was := q.current; was != nil {
		isSame := was.asking.Signature() == asking.Signature() && was.Kind == asking.Kind
		requestCameLate := was.asking.Shows(q.openRequests()) >= 0 && was.Text != asking.Text(q.openRequests())
		if isSame && !requestCameLate {
			return
		}
	}
	const idLength = 10
	asked := state.Question{
		ID:      strings.ToLower(rand.Text()[:idLength]),
		Kind:    asking.Kind,
		Text:    asking.Text(q.openRequests()),
		Options: asking.Labels(),
	}
	q.current = &question{Question: asked, asking: asking, shownAt: q.seenSince}
	q.latest = q.current
	h.next.QuestionID = asked.ID
	h.disk.add(func() {
		if err := h.Store.SaveQuestion(h.Task.ID, &asked); err != nil {
			diag.Errorf("save the agent's question: %v", err)
		}
	})
}
