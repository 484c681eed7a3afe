package run

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"fl/lib/background"
	"fl/lib/checkpoint"
	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/hold"
	"fl/lib/notify"
	"fl/lib/queue"
	"fl/lib/state"
	"fl/lib/task"
	"fl/lib/text"
)

// ChangedCommand is the subcommand of fl that calls Changed.
const ChangedCommand = "_changed"

// Change is a change of state, as a holder hands it on.
type Change struct {
	Event state.Event
	Title string
	Seen  bool
}

// Follower does what follows the changes of one task's state. The work is left to other processes, so that a holder stays small.
type Follower struct{ advances, changes background.Coalescer }

// Flush starts what still waits after a run of changes, since the process is about to exit.
func (f *Follower) Flush() {
	f.advances.Flush()
	f.changes.Flush()
}

// Follow takes one change.
func (f *Follower) Follow(t state.Task, status state.Status, seen bool) {
	stopped := status.State == state.Dormant && status.ExitCode == nil // whoever stopped it may be about to stop the next
	if store, _ := state.Open(); !stopped && status.State != state.Starting && status.State != state.Waiting && queue.MayHaveTasks(store) {
		f.advances.Start(task.Environment(), "", hold.AdvanceCommand) // the queue's sentry makes up for a failure
	}
	if ended := !t.Here && status.TurnEnded.Equal(status.Since); !ended && (!notify.Worthy(status.State) || seen) {
		return
	}
	change, _ := json.Marshal(Change{state.NewEvent(&t, "state", status.State, status.Message), cmp.Or(status.Conversation.Title, t.Summary), seen})
	f.changes.Start(task.Environment(), string(change), ChangedCommand)
}

// Changed does what follows a change of state. Having no terminal, it logs what goes wrong.
func Changed(ctx context.Context, f *fleet.Fleet, change Change) {
	t := &state.Task{ID: change.Event.ID, Name: change.Event.Name, Repo: change.Event.Repo}
	now, _ := fleet.At(ctx, f.Store, t.Repo).ByID(ctx, t.ID) // the user is told even of one that has gone
	if now != nil {
		t = &now.Task
	}
	var telling sync.WaitGroup
	defer telling.Wait()
	if notify.Worthy(change.Event.State) && !change.Seen {
		telling.Go(func() {
			if err := tell(ctx, f, t, change.Event, change.Title); err != nil {
				task.LogEvent(f, t, "notify-failed", change.Event.State, err.Error())
			}
		})
	}
	if now != nil {
		if err := checkpoint.PinTurn(ctx, f, now); err != nil && now.Worktree.Verify() == nil {
			task.LogEvent(f, t, "checkpoint-failed", change.Event.State, err.Error())
		}
	}
}

func tell(ctx context.Context, f *fleet.Fleet, t *state.Task, event state.Event, about string) error {
	var repo *git.Repo
	if t.GitDir != "" {
		repo = task.RepoOf(t)
	} else if place, err := f.Place(); err == nil {
		repo = place.Repo
	}
	c, err := f.Config(ctx, repo) // with a bad setting, the user is told in the default ways
	return errors.Join(err, notify.Send(ctx, f.Store, c, event, about))
}

// Report sets a task's state on a script's word, and tells the user. The task may be nil, and the state "".
func Report(ctx context.Context, f *fleet.Fleet, t *fleet.Task, s state.State, message string) error {
	message = text.Headline(message, text.MaxMessage)
	if t == nil {
		t = &fleet.Task{}
	}
	if s != "" {
		changed, err := t.Holder.Report(ctx, s, message)
		if changed {
			return nil // the holder tells of it, as of any change
		}
		if errors.Is(err, hold.ErrGone) && t.Status.Process.PID == 0 {
			changed, err = s != t.Status.State, reportUnheld(ctx, f, t, s, message)
		}
		if err != nil || !notify.Worthy(s) || !changed && (message == "" || message == t.Status.Message) {
			return err
		}
	}
	event := state.NewEvent(&t.Task, "notify", s, message)
	f.Store.Log(event)
	return tell(ctx, f, &t.Task, event, t.Title())
}

func reportUnheld(ctx context.Context, f *fleet.Fleet, t *fleet.Task, s state.State, message string) error {
	if err := t.CheckPresent(); err != nil {
		return err
	}
	if err := task.Adopt(ctx, f, t); err != nil {
		return err
	}
	status := t.Status
	if status.State != s {
		status.Since = time.Now()
		task.LogEvent(f, &t.Task, "state", s, message)
	}
	status.LastTurn = status.LastTurn.After(status.State, s)
	status.State, status.Message = s, message
	return f.Store.SaveFinalStatus(t.ID, status)
}
