package syncing

import (
	"context"
	"fmt"
	"time"

	"fl/lib/diag"
	"fl/lib/fleet"
	"fl/lib/state"
	"fl/lib/task"
)

// Recover sees to a sync that began at since and was cut short. It stands if the branch has moved, and is taken back if not.
func Recover(ctx context.Context, f *fleet.Fleet, step *state.Step, since time.Time) error {
	t, err := f.In(task.RepoOf(&step.Task)).ByID(ctx, step.Task.ID)
	if err != nil {
		return err
	}
	if t.Worktree == nil || t.Worktree.Missing() {
		return nil
	}
	g := t.Worktree.Admin()
	head, err := g.Resolve(ctx, "HEAD")
	if err != nil {
		return fmt.Errorf("read the HEAD of %s: %w", t.Ref, err)
	}
	if head != step.Sync.From.Head {
		diag.Tracef("recover: the sync of %s stands, since its branch has moved", t.Name)
		return f.Store.SaveStep(ctx, step)
	}
	sh, err := planShift(ctx, t.Worktree, *step.Sync)
	if err != nil {
		return err
	}
	if err := sh.takeBack(ctx, since); err != nil {
		return err
	}
	f.Note("took back the sync of %s, which was cut short", t.Name)
	return nil
}
