package hold

import (
	"context"
	"time"

	"fl/lib/agent"
	"fl/lib/diag"
	"fl/lib/proc"
	"fl/lib/state"
)

// A turn's start clears the reply, and its end saves the new one. Both are queued for the disk ahead of the status
// that tells of them, so whoever hears that a turn is done finds that turn's reply.

// replyPatience is how long the end of a turn waits for a transcript that does not have the reply yet.
const replyPatience = 2 * time.Second

// replyWatch follows turns for their replies.
type replyWatch struct {
	inTurn bool
	saved  bool           // the last turn's reply has been seen to
	said   string         // what the turn's Stop hook gave
	taken  agent.Bookmark // the end of the last reply that came from the transcript; only for the jobs of disk
}

func (w *replyWatch) hook(hook agent.Hook) {
	if !hook.MarksTurn() {
		return
	}
	w.said = hook.Reply
	if hook.Event != "Stop" {
		w.saved = false
	} else if !w.saved { // the screen may have made the turn look interrupted a moment ago
		w.inTurn = true
	}
}

// followReply acts on the start and the end of a turn. The lock must be held.
func (h *holder) followReply() {
	t, w := h.tracker, &h.reply
	atWork := t.said.state == state.Working || t.said.state == state.Waiting
	switch {
	case atWork && t.inTurn && !w.inTurn:
		w.inTurn, w.saved = true, false
		h.disk.add(func() { h.saveReply("") })
	case !atWork && w.inTurn:
		said := w.said
		w.inTurn, w.said = false, ""
		w.saved = t.said.state != state.Failed && t.last.Unfinished == ""
		if w.saved {
			h.disk.add(func() { h.saveReplyOfTurn(said) })
		}
	}
}

func (h *holder) saveReplyOfTurn(said string) {
	if said == "" && h.kind.Reports() {
		said = h.awaitReply()
	}
	h.saveReply(said)
}

// awaitReply reads the reply from the transcript, which an agent may write a moment after it has said that it is done.
func (h *holder) awaitReply() (reply string) {
	after := h.reply.taken
	if after.Transcript == "" {
		after = agent.Bookmark{Transcript: h.Plan.Conversation.Transcript, Offset: h.Plan.Conversation.Read}
	}
	var isKnown bool
	proc.Await(context.Background(), replyPatience, func() bool {
		if !isKnown { // the agent may have turned to another conversation
			isKnown = h.readTranscript()
		}
		h.mu.Lock()
		conversation := h.next.Conversation
		h.mu.Unlock()
		reply, h.reply.taken = h.kind.ReplyAfter(conversation, after)
		if h.reply.taken.Transcript == "" {
			return !h.kind.MakesTranscriptLate()
		}
		return reply != ""
	})
	return reply
}

func (h *holder) saveReply(reply string) {
	if err := h.Store.SetReply(h.Task.ID, reply); err != nil {
		diag.Errorf("%v", err)
	}
}
