package undo

import (
	"context"
	"errors"
	"time"

	"fl/lib/diag"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/land"
	"fl/lib/state"
	"fl/lib/task"
)

// Recover finishes the undo of a step, which began at since and was cut short.
func Recover(ctx context.Context, f *fleet.Fleet, step *state.Step, since time.Time) error {
	if step.Landing != nil {
		if err := repairTargetCheckout(ctx, step, since); err != nil {
			return err
		}
	}
	_, err := undoStep(ctx, f, step)
	if err == nil {
		f.Note("finished the undo of %s, which was cut short", step.Task.Name)
		return nil
	}
	if fault.CodeOf(err) == fault.Refused && !errors.Is(err, state.ErrBusy) {
		diag.Tracef("recover: the undo of %s is dropped: %v", step.Task.Name, err)
		return nil // it was refused the first time too, or would have been
	}
	return err
}

// repairTargetCheckout puts back the files that the undo had changed, if it had not yet moved the target itself.
func repairTargetCheckout(ctx context.Context, step *state.Step, since time.Time) error {
	repo, target, landing := task.RepoOf(&step.Task), step.Task.Target, step.Landing
	tip, err := repo.Git().Resolve(ctx, git.Heads+target)
	if err != nil {
		return err
	}
	if tip != landing.After {
		return nil
	}
	return land.RepairCheckout(ctx, repo, target, landing.After, landing.Before, since)
}
