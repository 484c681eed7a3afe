package hold

import (
	"time"

	"fl/lib/agent"
	"fl/lib/proc"
	"fl/lib/state"
)

// publish saves the status if it has changed.
func (h *holder) publish() {
	t := h.tracker
	if t.said.state == state.Done && h.status.State != state.Done && t.onScreen.state == "" {
		if h.next.Finishes++; h.watched() {
			t.look()
		}
	}
	now, status := t.current(), h.next
	status.State, status.Message, status.Since = now.state, now.message, h.status.Since
	status.LastTurn = t.last
	status.Background, status.Subagents = len(t.shells)+len(t.subagents), len(t.subagents)
	status.Prompted = status.Prompted || !t.reports && !t.preparing || t.prompts > 0 || t.ready && t.turns > 0 && t.promise == 0
	if status.State == state.Failed && status.Message == "" {
		status.Message = h.kind.Failure(status.Conversation)
		t.said.message = status.Message
	}
	if status.State != h.status.State {
		if status.Since = t.now; !status.State.Busy() && h.status.State.Busy() && h.status.State != state.Starting {
			h.next.TurnEnded, status.TurnEnded = t.now, t.now
		}
		h.next.Actions++
		h.rereadSoon()
	}
	if status.Actions = h.next.Actions; status != h.status {
		h.save(status)
		h.announce(status)
	}
}

// retryTime is the pause between tries at saving a status.
const retryTime = time.Second

// save writes the status. On a full disk the agent goes on, and it is written once there is room.
func (h *holder) save(status state.Status) {
	err := h.Store.Publish(h.Task.ID, status)
	if h.resave != nil {
		h.resave.Stop()
	}
	switch {
	case err != nil:
		h.Store.MarkUnsaved(h.Task.ID, status.State)
		h.resave = time.AfterFunc(retryTime, func() {
			h.locked(func() { h.save(h.status) })
		})
	case h.resave != nil:
		h.Store.MarkUnsaved(h.Task.ID, "")
		h.resave = nil
	}
}

// announce passes a new status on to watchers and, if the state has changed, to the log and to follow.
func (h *holder) announce(status state.Status) {
	was := h.status
	h.status = status
	for w := range h.watchers {
		w.push(jsonFrame(frameJSON, status))
	}
	if !h.Unfollowed && (status.State != was.State || h.over && !h.stopping) {
		h.Store.Log(state.NewEvent(&h.Task, "state", status.State, status.Message))
		h.follow(h.Task, status, h.watched() || status.State == was.State)
	}
}

// hook takes a hook's payload, unless it comes from an agent that this one started.
func (h *holder) hook(hook agent.Hook) {
	if h.reporter.PID != hook.Reporter {
		confined := h.Task.Sandbox || h.Task.Wrap != "" // its pids mean nothing out here, so the first to report is the agent
		if confined && h.reporter.PID != 0 || !confined && h.reporter.Alive() {
			return
		}
		if h.reporter = proc.Identify(hook.Reporter); confined {
			h.reporter = proc.ID{PID: hook.Reporter}
		}
	}
	// A subagent's hooks name its own transcript. /clear and /resume bring a new id.
	if c := &h.next.Conversation; hook.Subagent == "" && hook.Conversation != "" {
		if c.ID != hook.Conversation {
			*c = state.Conversation{ID: hook.Conversation}
		}
		if c.Read == 0 {
			c.Transcript = hook.Transcript
		}
	}
	if hook.Event == "PostToolUse" {
		h.next.Actions++
	}
	h.tracker.hook(hook)
	h.rereadSoon()
}

// rereadSoon reads the transcript after a moment, since agents write it a little after they report.
func (h *holder) rereadSoon() {
	if h.reread == nil && h.kind.Reports() {
		h.reread = time.AfterFunc(500*time.Millisecond, func() {
			h.locked(func() { h.reread = nil })
			h.readTranscript()
		})
	}
}

func (h *holder) readTranscript() {
	h.reading.Lock()
	defer h.reading.Unlock()
	var before state.Conversation
	h.locked(func() { before = h.next.Conversation })
	after := h.kind.Refresh(before)
	h.locked(func() {
		if h.next.Conversation.ID == before.ID {
			h.next.Conversation = after
		}
	})
}
