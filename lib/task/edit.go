package task

import (
	"context"

	"fl/lib/fleet"
	"fl/lib/state"
)

// Edit changes a task's record, making one first if it has none.
func Edit(ctx context.Context, f *fleet.Fleet, t *fleet.Task, change func(*state.Task)) error {
	if t.Removed {
		return t.Present()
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
		return dismiss(ctx, f, t)
	}
	return Edit(ctx, f, t, func(r *state.Task) { r.Archived = archived })
}
