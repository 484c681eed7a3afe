package hold

import (
	"time"

	"fl/lib/agent"
	"fl/lib/state"
)

// What the agent tells its terminal: OSC 7501 and titles.

func (h *holder) report(body string) {
	if h.answerReportQuery(body) {
		return
	}
	if h.tracker.preparing {
		if body == prepared {
			h.tracker = newTracker(h.kind, h.Prompt, h.LastTurn, time.Now())
			h.tracker.wasUnread = h.Unread
			h.disk.add(h.markPrepared)
		}
		return
	}
	h.tracker.report(body)
	h.actOnReport()
}

// answerReportQuery answers an OSC 7501 that asks whether reports are wanted, and reports whether it was one.
// Claude Code reports only if this is answered ahead of the query that follows it.
func (h *holder) answerReportQuery(body string) bool {
	if body != "?" {
		return false
	}
	h.write([]byte("\x1b]7501;?\x1b\\"))
	return true
}

// retitled takes a new title, by which some agents tell their state, and others that they have named the conversation.
func (h *holder) retitled(title string) {
	h.rereadSoon()
	if !h.tracker.preparing && h.tracker.signal(agent.Signal{IsTitle: true, Body: title}) {
		h.actOnReport()
	}
}

func (h *holder) actOnReport() {
	if h.tracker.said.state == state.Done {
		h.tracker.readScreen(h) // so that nobody is told "done" of an agent whose menu is already up
	}
	h.pasteFirstPrompt()
	h.publish() // one read can hold several reports, and watchers get each
}
