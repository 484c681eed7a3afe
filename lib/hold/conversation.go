package hold

import (
	"cmp"
	"time"

	"fl/lib/agent"
	"fl/lib/proc"
	"fl/lib/state"
)

// hook takes a hook's payload, unless it comes from an agent that this one started.
func (h *holder) hook(hook agent.Hook) {
	if hook.Spend != nil {
		h.takeSpend(hook.Conversation, *hook.Spend)
		h.sleep.hook(hook)
		return
	}
	if h.sleep.phase != awake {
		h.hookInSleep(hook)
		return
	}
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
			h.meter.left = append(h.meter.left, *c)
			*c = state.Conversation{ID: hook.Conversation}
		}
		if c.Read == 0 {
			c.Transcript = hook.Transcript
		}
	}
	if hook.Event == "PostToolUse" {
		h.next.Actions++
	}
	h.sleep.hook(hook)
	h.reply.hook(hook)
	h.noteRequest(hook)
	h.tracker.hook(hook)
	h.pasteFirstPrompt()
	h.rereadSoon()
}

// rereadSoon reads the transcript after a moment, since agents write it a little after they report.
func (h *holder) rereadSoon() {
	if !h.kind.Reports() {
		return
	}
	h.recountLater()
	if h.reread == nil {
		h.reread = time.AfterFunc(500*time.Millisecond, func() {
			h.locked(func() { h.reread = nil })
			h.readUntilKnown(500 * time.Millisecond)
		})
	}
}

// readUntilKnown reads the transcript, and again after ever longer pauses while the last turn's conversation is not known.
// On a busy machine, Qwen Code makes the file seconds after the turn. A local command makes none.
func (h *holder) readUntilKnown(pause time.Duration) {
	const longestPause = 16 * time.Second
	if isKnown := h.readTranscript(); !isKnown && pause <= longestPause {
		time.AfterFunc(pause, func() { h.readUntilKnown(2 * pause) })
	}
}

// readTranscript brings the conversation up to date. It reports false if the turn that has ended is in no transcript yet.
func (h *holder) readTranscript() (isKnown bool) {
	h.reading.Lock()
	defer h.reading.Unlock()
	var before state.Conversation
	var endedTurn time.Time // when it began
	h.locked(func() {
		before = h.next.Conversation
		if !h.tracker.inTurn { // during a turn, an agent that this one runs may write in the same directory
			endedTurn = h.tracker.turnBegan
		}
	})
	after, isKnown := before, true
	if !endedTurn.IsZero() && !h.Task.Here {
		after, isKnown = h.kind.Follow(before, cmp.Or(h.Dir, h.Task.Path), endedTurn)
	}
	after = h.kind.Refresh(after)
	h.locked(func() {
		if h.next.Conversation.ID == before.ID {
			h.next.Conversation = after
		}
	})
	h.countUsage()
	return isKnown
}
