package hold

import "fl/lib/state"

// publish brings the status into line with the tracker and, if that changes it, has it recorded. The lock must be held.
func (h *holder) publish() {
	h.followReply()
	if h.examining() {
		return
	}
	t := h.tracker
	justFinished := t.said.state == state.Done && h.status.State != state.Done && t.onScreen.state == ""
	if justFinished && t.pause == nil {
		h.next.Finishes++
		if h.watched() {
			t.look()
		}
	}
	was := h.status.State
	now := t.current()
	if now.state != was {
		h.noteChangeOfState(was, now.state)
	}
	h.watchQuestion(now.state)
	status := h.next
	status.State = now.state
	status.Message = now.message
	status.ResumesAt = t.resumesAt()
	status.LastTurn = t.last
	status.Background = len(t.shells) + len(t.subagents)
	status.Subagents = len(t.subagents)
	status.Prompted = status.Prompted || t.hasBeenPrompted()
	if status == h.status {
		return
	}
	h.status = status
	c := change{status: status, isEvent: now.state != was, seen: h.watched()}
	if now.state == state.Done && t.wasUnread { // the user was told of it before
		c.seen = true
	}
	h.disk.add(func() { h.record(c) })
}

func (h *holder) noteChangeOfState(was, now state.State) {
	h.next.Since = h.tracker.now
	wasInTurn := was.Busy() && was != state.Starting
	if wasInTurn && !now.Busy() {
		h.next.TurnEnded = h.tracker.now
	}
	h.next.Actions++
	h.rereadSoon()
}
