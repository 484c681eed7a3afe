package checkpoint

import (
	"context"
	"fmt"

	"fl/lib/diag"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/snapshot"
	"fl/lib/state"
	"fl/lib/task"
)

// Rewind takes a task's files and branch back to a checkpoint. What it leaves becomes a checkpoint too.
func Rewind(ctx context.Context, f *fleet.Fleet, t *fleet.Task, number int) error {
	if err := task.CheckUnclaimed(ctx, t); err != nil {
		return err
	}
	if err := PinTurn(ctx, f, t); err != nil {
		return err
	}
	s, err := idleSnapshot(ctx, t)
	if err != nil {
		return err
	}
	to, err := findCheckpoint(ctx, t, s, number)
	if err != nil {
		return err
	}
	move, err := planMove(ctx, s, to)
	if err != nil {
		return err
	}
	if err := saveForUndo(ctx, f, t, s, task.NewStep(state.NewID(), t), "before a rewind"); err != nil {
		return err
	}
	diag.Tracef("rewind %s: from tree %.12s to checkpoint %d, tree %.12s", t.Ref, s.Tree, number, to.Tree)
	if err := move.apply(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	task.LogEvent(f, &t.Task, "rewind", t.Status.State, fmt.Sprint("to checkpoint ", number))
	return nil
}

// findCheckpoint returns the moment of the checkpoint with that number, at which nothing is staged.
func findCheckpoint(ctx context.Context, t *fleet.Task, s *snapshot.Snapshot, number int) (state.Moment, error) {
	all, err := s.Checkpoints(ctx)
	if err != nil {
		return state.Moment{}, fmt.Errorf("list the checkpoints of %s: %w", t.Ref, err)
	}
	for _, c := range all {
		if c.Number == number {
			return state.Moment{Head: c.Head, Index: c.Head, Tree: c.Tree}, nil
		}
	}
	return state.Moment{}, fault.New(fault.Failed, "%s has no checkpoint %d", t.Ref, number).Hint("list them: fl rewind %s", t.Ref)
}

// Restore puts a task back as Save found it, after making a checkpoint of how it is now.
func Restore(ctx context.Context, f *fleet.Fleet, t *fleet.Task, to state.Moment) error {
	s, err := idleSnapshot(ctx, t)
	if err != nil {
		return err
	}
	move, err := planMove(ctx, s, to)
	if err != nil {
		return err
	}
	if err := lockAndPin(ctx, f, t, s, "before an undo"); err != nil {
		return err
	}
	diag.Tracef("restore the files of %s: from tree %.12s to tree %.12s", t.Ref, s.Tree, to.Tree)
	return move.apply(ctx)
}

// idleSnapshot returns a task's snapshot, or an error if its files must not be changed under it now.
func idleSnapshot(ctx context.Context, t *fleet.Task) (*snapshot.Snapshot, error) {
	if err := t.CheckIdle("fl stop"); err != nil {
		return nil, err
	}
	if err := t.CheckPresent(); err != nil {
		return nil, err
	}
	if _, err := t.Work(ctx); err != nil {
		return nil, err
	}
	if operation := t.Worktree.Operation(); operation != "" && !IsResolving(t.Worktree) {
		return nil, fault.New(fault.Refused, "%s is in the middle of a %s", t.Ref, operation).Hint("finish or abort it in %s", t.Path)
	}
	if err := t.CheckOwnBranch(ctx); err != nil {
		return nil, err
	}
	return ownSnapshot(ctx, t)
}
