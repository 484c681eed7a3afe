package run

import (
	"cmp"
	"context"
	"encoding/json"
	"sync"
	"time"

	"fl/lib/agent"
	"fl/lib/background"
	"fl/lib/checkpoint"
	"fl/lib/diag"
	"fl/lib/fleet"
	"fl/lib/hold"
	"fl/lib/notify"
	"fl/lib/queue"
	"fl/lib/state"
	"fl/lib/task"
)

// ChangedCommand is the subcommand of fl that calls Changed.
const ChangedCommand = "_changed"

// Change is a change of state, as a holder hands it on.
type Change struct {
	Event  state.Event
	Title  string
	Resets time.Time // of the usage limit that has paused it
	Seen   bool      // the user was looking at the agent

	Turn     time.Time // when the last turn ended
	Finished bool      // that was just now, and the turn ran to its end
	Verified bool      // a verifier tells the user in its place
}

// Follower does what follows the changes of one task's state. The work is left to other processes, so that a holder stays small.
type Follower struct {
	advances background.Coalescer
	changes  background.Coalescer
}

// Flush starts what still waits after a run of changes, since the process is about to exit.
func (f *Follower) Flush() {
	f.advances.Flush()
	f.changes.Flush()
}

// Follow takes one change: it has the queue advanced, the user notified and a checkpoint saved, as each is called for.
func (f *Follower) Follow(t state.Task, status state.Status, seen bool) {
	if mayUnblockQueue(status) && queueInUse() {
		f.advances.Start(task.Environment(), "", hold.AdvanceCommand) // the queue's poller makes up for a failure
	}

	needsCheckpoint := !t.Here && status.TurnEnded.Equal(status.Since)
	finished := needsCheckpoint && status.HasFinishedTurn()
	mayBeNews := notify.Worthy(status.State) || status.State == state.Paused
	needsNotification := mayBeNews && !seen
	if !needsCheckpoint && !needsNotification {
		return
	}
	store, err := state.Open()
	if err != nil {
		diag.Errorf("follow a change of %s: %v", t.Name, err)
		return
	}
	change, err := json.Marshal(Change{
		Event:  store.StateEvent(&t, status),
		Title:  cmp.Or(status.Conversation.Title, t.Summary),
		Resets: status.ResumesAt,
		Seen:   seen,

		Turn:     status.TurnEnded,
		Finished: finished,
		Verified: t.Verify && finished,
	})
	if err != nil {
		diag.Errorf("encode a change of %s: %v", t.Name, err)
		return
	}
	if t.Verify && needsCheckpoint && status.State != state.Paused {
		background.Start(task.Environment(), string(change), VerifyCommand)
	}
	f.changes.Start(task.Environment(), string(change), ChangedCommand)
}

// mayUnblockQueue reports whether a task's change to that status is a reason to advance the queue.
func mayUnblockQueue(status state.Status) bool {
	stopped := status.State == state.Dormant && status.ExitCode == nil
	if stopped { // whoever stopped the task may be about to stop the next
		return false
	}
	return status.State != state.Starting && status.State != state.Waiting
}

func queueInUse() bool {
	store, err := state.Open()
	return err == nil && queue.MayHaveTasks(store)
}

// Changed notifies the user of a change of state, and saves a checkpoint. Having no terminal, it logs what goes wrong.
func Changed(ctx context.Context, f *fleet.Fleet, change Change) {
	event := change.Event
	record := &state.Task{ID: event.ID, Name: event.Name, Repo: event.Repo}
	t, _ := fleet.At(ctx, f.Store, event.Repo).ByID(ctx, event.ID) // the user is told even of a task that has gone
	if t != nil {
		record = &t.Task
	}

	var notifying sync.WaitGroup
	defer notifying.Wait()
	if isNews(ctx, f.Store, record, change) {
		notifying.Go(func() { Notify(ctx, f, record, event, change.Title) })
	}

	if t == nil {
		return
	}
	err := checkpoint.PinTurn(ctx, f, t)
	if err != nil && t.Worktree.Verify() == nil { // the failure is no news if the worktree was removed meanwhile
		task.LogEvent(f, record, "checkpoint-failed", event.State, err.Error())
		diag.Errorf("make the checkpoint of %s: %v", record.Name, err)
	}
}

// isNews reports whether the user is to be told of a change. Of a usage limit they are told once, however many tasks it pauses.
func isNews(ctx context.Context, store state.Store, t *state.Task, change Change) bool {
	if change.Seen || change.Verified {
		return false
	}
	if change.Event.State != state.Paused {
		return notify.Worthy(change.Event.State)
	}
	first, err := notify.FirstOfLimit(ctx, store, agent.Of(t).Account(), change.Resets)
	if err != nil {
		diag.Errorf("notify of the limit that has paused %s: %v", t.Name, err)
	}
	return first
}
