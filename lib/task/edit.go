package task

import (
	"context"
	"fmt"
	"time"

	"fl/lib/fleet"
	"fl/lib/state"
)

// Edit changes a task's record, making one first if it has none.
func Edit(ctx context.Context, f *fleet.Fleet, t *fleet.Task, change func(*state.Task)) error {
	if t.Removed {
		return t.CheckPresent() // which says that it was removed
	}
	if err := Adopt(ctx, f, t); err != nil {
		return err
	}
	change(&t.Task)
	return f.Store.UpdateTask(ctx, t.ID, change)
}

// Archive hides a task from listings, or shows it again.
func Archive(ctx context.Context, f *fleet.Fleet, t *fleet.Task, archived bool) error {
	if t.Removed && archived {
		return Dismiss(ctx, f, t)
	}
	return Edit(ctx, f, t, func(r *state.Task) { r.Archived = archived })
}

// Dismiss stops showing a task that was merged and removed.
func Dismiss(ctx context.Context, f *fleet.Fleet, t *fleet.Task) error {
	return f.Store.Update(ctx, func(records *state.Records) error {
		for _, step := range records.Steps {
			if step.Task.ID == t.ID {
				step.Task.Merged = time.Time{}
			}
		}
		return nil
	})
}

// Adopt gives a record to a worktree that fl did not make.
func Adopt(ctx context.Context, f *fleet.Fleet, t *fleet.Task) error {
	if t.Recorded {
		return nil
	}
	err := f.Store.Update(ctx, func(records *state.Records) error {
		if records.Task(t.ID) != nil { // another fl was quicker
			return nil
		}
		AssignPort(records, &t.Task)
		record := t.Task
		records.Tasks = append(records.Tasks, &record)
		return t.Worktree.SetOwner(t.ID)
	})
	if err != nil {
		return fmt.Errorf("record %s: %w", t.Ref, err)
	}
	t.Recorded = true
	return nil
}

// LogEvent adds an event about a task to the log that fl events reads. Kind is the event's type, such as "spawn".
func LogEvent(f *fleet.Fleet, t *state.Task, kind string, s state.State, message string) {
	f.Store.Log(state.NewEvent(t, kind, s, message))
}
