package hold

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"fl/lib/hold/screen"
	"fl/lib/small"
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
	switch {
	case h.stopping:
		status.State, status.Message, status.ExitCode, status.Unfinished = state.Dormant, "", nil, h.status.State.Busy()
	case code != 0:
		if status.Message = fmt.Sprintf("exited with status %d", code); h.tracker.preparing {
			status.Message = "the setup " + status.Message
		}
		if len(lastWords) > 0 && code < 128 {
			status.Message += ": " + content(lastWords[len(lastWords)-1])
		}
	}
	lastScreen := strings.Join(h.screen.Styled(screen.HistoryLines), "\n")
	err := errors.Join(small.Replace(lastScreenPath(h.Store, h.Task.ID), []byte(lastScreen)), h.Store.Settle(h.Task.ID, status))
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
	return err
}

func lastScreenPath(store state.Store, id string) string { return store.TaskFile(id, "screen") }
