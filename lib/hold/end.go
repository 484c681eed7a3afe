package hold

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"fl/lib/fsutil"
	"fl/lib/hold/screen"
	"fl/lib/state"
)

// end records how the agent ended, and lets the peers hear the last of it.
func (h *holder) end(code int) error {
	h.readTranscript()
	h.mu.Lock()
	h.over = true
	final := h.tracker.ended(code, h.watched() || h.recentlyTyped())
	lastWords := h.screen.Lines()
	status := state.Status{
		State: final.state, Message: final.message, Since: time.Now(), ExitCode: &code,
		WasRunning: h.next.WasRunning, Prompted: h.status.Prompted, Conversation: h.next.Conversation, Actions: h.status.Actions + 1,
	}
	if status.TurnEnded = h.status.TurnEnded; h.status.State.Busy() && !h.stopping && !h.tracker.preparing {
		status.TurnEnded = status.Since
	}
	status.LastTurn = h.tracker.turnAtExit(code)
	switch {
	case h.stopping:
		status.State, status.Message, status.ExitCode = state.Dormant, "", nil
		status.LastTurn = h.turnAtStop
	case code != 0:
		if status.Message = fmt.Sprintf("exited with status %d", code); h.tracker.preparing {
			status.Message = "the setup " + status.Message
		}
		if len(lastWords) > 0 && code < 128 {
			status.Message += ": " + content(lastWords[len(lastWords)-1])
		}
	}
	lastScreen := strings.Join(h.screen.Styled(screen.HistoryLines), "\n")
	save := func() error {
		return errors.Join(fsutil.Replace(lastScreenPath(h.Store, h.Task.ID), []byte(lastScreen)), h.Store.SaveFinalStatus(h.Task.ID, status))
	}
	err := save()
	_ = os.Remove(socketPath(h.Store, h.Task.ID))
	h.announce(status)
	for _, v := range h.viewers {
		v.close()
	}
	for w := range h.watchers {
		w.close()
	}
	h.mu.Unlock()

	flushed := make(chan struct{})
	go func() {
		h.peers.Wait()
		close(flushed)
	}()
	select {
	case <-flushed:
	case <-time.After(time.Second):
	}
	for err != nil && h.worthSaving() {
		h.Store.MarkUnsaved(h.Task.ID, status.State)
		time.Sleep(retryTime)
		err = save()
	}
	return err
}

// worthSaving reports whether a holder should outlive its agent, for a status that the disk has had no room for.
func (h *holder) worthSaving() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return !h.stopping && fsutil.Exists(h.Store.TaskFile(h.Task.ID, ""))
}

// expectEnd notes that the agent is about to be ended from outside, and how far its turn has come.
// What it reports on its way out says nothing of that turn.
func (h *holder) expectEnd(byUser bool) {
	if !h.stopping {
		h.stopping, h.turnAtStop = true, h.status.CutShort(byUser)
	}
}

func lastScreenPath(store state.Store, id string) string { return store.TaskFile(id, "screen") }
