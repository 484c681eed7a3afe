package hold

import (
	"time"

	"fl/lib/diag"
	"fl/lib/fsutil"
	"fl/lib/state"
)

// All in this file runs as a job of holder.disk, without the holder's lock, so that a slow disk never stalls the terminal.
// Nobody hears of a status before it is on disk: watchers are told after the save, and a request is answered after its jobs.

const (
	retryTime  = time.Second // between tries at saving a status
	maxBacklog = 1000        // jobs, past which an agent that floods its terminal with reports is slowed down
)

// change is a new status, on its way to the disk and to all who follow it.
type change struct {
	status  state.Status
	isEvent bool // it goes in the history, and may be notified
	seen    bool // the user was looking
}

func (h *holder) record(c change) {
	c.status = h.withFailure(c.status)
	h.saveLatest()
	h.announce(c)
}

// withFailure gives a failure that was reported with no reason the one that is in the transcript.
func (h *holder) withFailure(status state.Status) state.Status {
	if status.State != state.Failed || status.Message != "" {
		return status
	}
	status.Message = h.kind.Failure(status.Conversation)
	h.locked(func() { h.tracker.explainFailure(status.Message) })
	return status
}

// saveLatest writes the status as it is now. On a full disk the agent goes on, and it is written once there is room.
func (h *holder) saveLatest() {
	h.mu.Lock()
	status := h.status
	h.mu.Unlock()
	status = h.withFailure(status)
	wasBehind := h.resave != nil
	if status == h.saved && !wasBehind {
		return
	}
	if wasBehind {
		h.resave.Stop()
		h.resave = nil
	}
	if err := h.Store.Publish(h.Task.ID, status); err != nil {
		if !wasBehind {
			diag.Errorf("save the status, which will be tried again: %v", err)
		}
		h.Store.MarkUnsaved(h.Task.ID, status.State)
		h.resave = time.AfterFunc(retryTime, func() {
			h.locked(func() { h.disk.add(h.saveLatest) })
		})
		return
	}
	h.saved = status
	if wasBehind {
		h.Store.MarkUnsaved(h.Task.ID, "")
	}
}

// announce passes a status on to watchers and, if it is an event, to the history and to follow.
func (h *holder) announce(c change) {
	followed := c.isEvent && !h.Unfollowed
	if followed {
		h.Store.Log(h.Store.StateEvent(&h.Task, c.status))
	}
	h.mu.Lock()
	h.announced = c.status
	for w := range h.watchers {
		w.push(jsonFrame(frameJSON, c.status))
	}
	h.mu.Unlock()
	if followed {
		h.follow(h.Task, c.status, c.seen)
	}
}

func (h *holder) markPrepared() {
	if err := fsutil.Replace(PreparedFile(h.Store, h.Task.ID), nil); err != nil {
		diag.Errorf("record the setup, which a resume will run again: %v", err)
	}
}
