package run

import (
	"context"
	"errors"
	"fmt"
	"time"

	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/hold"
	"fl/lib/notify"
	"fl/lib/state"
	"fl/lib/task"
	"fl/lib/text"
)

// Report sets a task's state on a script's word, and notifies the user. The task may be nil, and the state "".
func Report(ctx context.Context, f *fleet.Fleet, t *fleet.Task, s state.State, message string) error {
	message = text.Headline(message, text.MaxMessage)
	if t == nil {
		t = &fleet.Task{}
	}
	if s != "" {
		needsNotification, err := reportState(ctx, f, t, s, message)
		if err != nil {
			return err
		}
		if !needsNotification {
			return nil
		}
	}
	event := state.NewEvent(&t.Task, "notify", s, message)
	f.Store.Log(event)
	return notifyUser(ctx, f, &t.Task, event, t.Title())
}

// reportState sets a task's state, and reports whether the caller is left with news for the user.
func reportState(ctx context.Context, f *fleet.Fleet, t *fleet.Task, s state.State, message string) (bool, error) {
	changed, err := t.Holder.Report(ctx, s, message)
	if changed {
		return false, nil // the holder notifies the user, as of any change
	}
	if errors.Is(err, hold.ErrGone) && t.Status.Process.PID == 0 {
		changed = s != t.Status.State
		err = saveStateWithoutHolder(ctx, f, t, s, message)
	}
	if err != nil {
		return false, err
	}
	newMessage := message != "" && message != t.Status.Message
	isNews := changed || newMessage
	return isNews && notify.Worthy(s), nil
}

func saveStateWithoutHolder(ctx context.Context, f *fleet.Fleet, t *fleet.Task, s state.State, message string) error {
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
	status.State = s
	status.Message = message
	return saveStatus(f.Store, t, status)
}

// saveStatus writes the status of a task that has no holder to do so.
func saveStatus(store state.Store, t *fleet.Task, status state.Status) error {
	if err := store.SaveFinalStatus(t.ID, status); err != nil {
		return fmt.Errorf("save the state of %s: %w", t.Ref, err)
	}
	return nil
}

// notifyUser sends a notification in the ways that the settings of the task's repository, or else of the current one, name.
func notifyUser(ctx context.Context, f *fleet.Fleet, t *state.Task, event state.Event, title string) error {
	var repo *git.Repo
	if t.GitDir != "" {
		repo = task.RepoOf(t)
	} else if place, err := f.Place(); err == nil {
		repo = place.Repo
	}
	c, configErr := f.Config(ctx, repo) // with a bad setting, the user is notified in the default ways
	sendErr := notify.Send(ctx, f.Store, c, event, title)
	return errors.Join(configErr, sendErr)
}
