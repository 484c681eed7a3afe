package hold

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"fl/lib/agent"
	"fl/lib/fsutil"
	"fl/lib/hold/screen"
	"fl/lib/state"
)

// end records how the agent ended, and lets the peers hear the last of it.
func (h *holder) end(code int) error {
	h.readTranscript()
	var err error
	h.mu.Lock()
	h.over = true
	h.unpackScreen()
	status := h.finalStatus(code)
	lastScreen := strings.Join(h.screen.Styled(screen.HistoryLines), "\n")
	isSame := status.State == h.status.State
	c := change{status: status, isEvent: !isSame || !h.stopping, seen: h.watched() || isSame}
	h.disk.add(func() {
		err = h.saveFinal(status, lastScreen)
		_ = os.Remove(socketPath(h.Store, h.Task.ID)) // the next holder would
		h.announce(c)
	})
	h.mu.Unlock()
	h.disk.wait()
	h.dismissPeers()
	for err != nil && h.worthSaving() {
		h.Store.MarkUnsaved(h.Task.ID, status.State)
		time.Sleep(retryTime)
		err = h.saveFinal(status, lastScreen)
	}
	return err
}

// finalStatus returns the status in which an exit leaves the task.
func (h *holder) finalStatus(code int) state.Status {
	final := h.tracker.ended(code, h.watched() || h.recentlyTyped())
	status := state.Status{
		State:        final.state,
		Message:      final.message,
		Since:        time.Now(),
		ExitCode:     &code,
		WasRunning:   h.next.WasRunning,
		Prompted:     h.status.Prompted,
		Conversation: h.next.Conversation,
		Usage:        h.next.Usage,
		Windows:      h.next.Windows,
		Actions:      h.status.Actions + 1,
		TurnEnded:    h.status.TurnEnded,
		LastTurn:     h.tracker.turnAtExit(code),
	}
	if h.stopping {
		status.State = state.Dormant
		status.Message = ""
		status.ExitCode = nil
		status.LastTurn = h.turnAtStop
		if status.WasRunning {
			status.Was = h.stateAtStop
		}
		return status
	}
	if h.sleep.failure != nil {
		status.State = state.Failed
		status.Message = "did not wake: " + h.sleep.failure.Error()
		status.ExitCode = nil
		return status
	}
	if h.status.State.Busy() && !h.tracker.preparing {
		status.TurnEnded = status.Since
	}
	if code != 0 {
		status.Message = describeExit(code, h.screen)
		if h.tracker.preparing {
			status.Message = "the setup " + status.Message
		}
	}
	return status
}

func describeExit(code int, last *screen.Screen) string {
	message := fmt.Sprintf("exited with status %d", code)
	if line := last.LastLine(); line != "" && code < firstSignal {
		message += ": " + agent.Unframed(line)
	}
	return message
}

func (h *holder) saveFinal(status state.Status, lastScreen string) error {
	screenErr := fsutil.Replace(lastScreenPath(h.Store, h.Task.ID), []byte(lastScreen))
	statusErr := h.Store.SaveFinalStatus(h.Task.ID, status) // it may fit where the screen does not
	if err := errors.Join(screenErr, statusErr); err != nil {
		return fmt.Errorf("save how the agent ended: %w", err)
	}
	return nil
}

// dismissPeers closes every viewer and watcher, and gives them a moment to read what is left.
func (h *holder) dismissPeers() {
	h.mu.Lock()
	for _, v := range h.viewers {
		h.endGreeting(v)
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
	case <-time.After(partingTime):
	}
}

// worthSaving reports whether a holder should outlive its agent, for a status that the disk has had no room for.
func (h *holder) worthSaving() bool {
	h.mu.Lock()
	stopping := h.stopping
	h.mu.Unlock()
	return !stopping && fsutil.Exists(h.Store.TaskFile(h.Task.ID, ""))
}

// expectEnd notes that the agent is about to be ended from outside, and how far its turn has come.
// What it reports on its way out says nothing of that turn.
func (h *holder) expectEnd(byUser bool) {
	if !h.stopping {
		h.stopping, h.turnAtStop = true, h.status.CutShort(byUser)
		h.stateAtStop = h.status.State
	}
}

func lastScreenPath(store state.Store, id string) string { return store.TaskFile(id, "screen") }
