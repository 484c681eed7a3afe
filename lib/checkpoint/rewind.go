package checkpoint

import (
	"cmp"
	"context"
	"fmt"
	"slices"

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
	all, err := s.Checkpoints(ctx)
	i := slices.IndexFunc(all, func(c snapshot.Checkpoint) bool { return c.Number == number })
	if err != nil || i < 0 {
		return cmp.Or(err, error(fault.New(fault.Failed, "%s has no checkpoint %d", t.Ref, number).Hint("list them: fl rewind %s", t.Ref)))
	}
	move, err := planMove(ctx, s, state.Moment{Head: all[i].Head, Index: all[i].Head, Tree: all[i].Tree})
	if err != nil {
		return err
	}
	if err := saveForUndo(ctx, f, t, s, task.NewStep(state.NewID(), t), "before a rewind"); err != nil {
		return err
	}
	if err := move.apply(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	task.LogEvent(f, &t.Task, "rewind", t.Status.State, fmt.Sprint("to checkpoint ", number))
	return nil
}

// Restore puts a task back as Keep found it, after making a checkpoint of how it is now.
func Restore(ctx context.Context, f *fleet.Fleet, t *fleet.Task, to state.Moment) error {
	s, err := idleSnapshot(ctx, t)
	if err != nil {
		return err
	}
	move, err := planMove(ctx, s, to)
	if err != nil {
		return err
	}
	if err := pinLocked(ctx, f, t, s, "before an undo"); err != nil {
		return err
	}
	return move.apply(ctx)
}

// idleSnapshot returns the snapshot of a task whose files may be changed under it.
func idleSnapshot(ctx context.Context, t *fleet.Task) (*snapshot.Snapshot, error) {
	if t.Status.State.Busy() {
		return nil, fault.New(fault.Refused, "%s is %s", t.Ref, t.Status.State).Hint("fl wait %[1]s; or: fl stop %[1]s", t.Ref)
	}
	if err := t.CheckPresent(); err != nil {
		return nil, err
	}
	if _, err := t.Work(ctx); err != nil {
		return nil, err
	}
	if operation := t.Worktree.Operation(); operation != "" && !Resolving(t) {
		return nil, fault.New(fault.Refused, "%s is in the middle of a %s", t.Ref, operation).Hint("finish or abort it in %s", t.Path)
	}
	if err := t.CheckOwnBranch(ctx); err != nil {
		return nil, err
	}
	return ownSnapshot(ctx, t)
}
