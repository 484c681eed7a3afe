package undo

import (
	"context"
	"errors"
	"time"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/land"
	"fl/lib/state"
	"fl/lib/task"
)

func Recover(ctx context.Context, f *fleet.Fleet, step *state.Step, since time.Time) error {
	if l, repo := step.Landing, task.RepoOf(&step.Task); l != nil {
		tip, err := repo.Git().Resolve(ctx, git.Heads+step.Task.Target)
		if tip == l.After {
			err = land.RepairCheckout(ctx, repo, step.Task.Target, l.After, l.Before, since)
		}
		if err != nil {
			return err
		}
	}
	_, err := undoStep(ctx, f, step)
	if err == nil {
		f.Note("finished the undo of %s, which was cut short", step.Task.Name)
	} else if fault.CodeOf(err) == fault.Refused && !errors.Is(err, state.ErrBusy) {
		return nil // it was refused the first time too, or would have been
	}
	return err
}
