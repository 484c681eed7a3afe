package task

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"fl/lib/agent"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/review"
	"fl/lib/small"
	"fl/lib/state"
)

func lockCheckpoints(ctx context.Context, f *fleet.Fleet, t *fleet.Task) (unlock func(), err error) {
	return state.Lock(ctx, f.Store.TaskFile(t.ID, "checkpoint.lock"), time.Minute)
}

// PinTurn makes the checkpoint of a task's last turn, if that has not been done. The holder has it done in the
// background; whatever could change the files first calls it too, so that no checkpoint holds the next turn's work.
func PinTurn(ctx context.Context, f *fleet.Fleet, t *fleet.Task) error {
	turn, pinned := t.Status.TurnEnded.Format(time.RFC3339Nano), f.Store.TaskFile(t.ID, "checkpointed")
	if t.Worktree == nil || t.Status.TurnEnded.IsZero() {
		return nil
	}
	unlock, err := lockCheckpoints(ctx, f, t)
	if err != nil {
		return err
	}
	defer unlock()
	if last, _ := small.Read(pinned); string(last) == turn || t.Worktree.Missing() {
		return nil
	}
	s, err := ownSnapshot(ctx, t)
	if err == nil {
		err = t.Worktree.Verify() // it may have been removed meanwhile
	}
	if err != nil {
		return err
	}
	message := "end of turn"
	if said, _ := agent.Named(t.Agent).Outcome(ctx, t.Status, 1); len(said) > 0 {
		message = cmp.Or(agent.Headline(said[0], 100), message)
	}
	if err := pinSnapshot(ctx, s, message); err != nil {
		return err
	}
	return small.Replace(pinned, []byte(turn))
}

// ownSnapshot returns a snapshot that takes no account of the task's target, and so need not read every branch.
func ownSnapshot(ctx context.Context, t *fleet.Task) (*review.Snapshot, error) {
	return review.Work{Repo: t.Git, Worktree: t.Worktree, ID: t.ID}.Snapshot(ctx)
}

// pinSnapshot makes a checkpoint, and keeps the bytes of its files that git stores in another form.
func pinSnapshot(ctx context.Context, s *review.Snapshot, message string) error {
	previous, err := s.Checkpoint(ctx, message)
	if err != nil {
		return err
	}
	return saveOriginals(ctx, s, previous)
}

// Keep pins all of a task's work as it is, as a checkpoint and for an undo of the step.
func Keep(ctx context.Context, f *fleet.Fleet, t *fleet.Task, step *state.Step, why string) error {
	s, err := ownSnapshot(ctx, t)
	if err != nil {
		return err
	}
	return keep(ctx, f, t, s, step, why)
}

func keep(ctx context.Context, f *fleet.Fleet, t *fleet.Task, s *review.Snapshot, step *state.Step, why string) error {
	if err := checkpoint(ctx, f, t, s, why); err != nil {
		return err
	}
	g := t.Git.Git()
	staged, err := s.IndexTree(ctx)
	if err != nil {
		return err
	}
	pin, err := g.Scaffold(ctx, "Staged work", staged, s.Head, s.Commit)
	if err != nil {
		return err
	}
	step.Rewind = &state.Moment{Head: s.Head, Index: staged, Tree: s.Tree}
	if err := g.UpdateRefs(ctx, "fl: "+why, "update "+review.TaskRefs(t.ID)+"kept/"+step.ID+" "+pin); err != nil {
		return err
	}
	return f.Store.SaveStep(ctx, step)
}

func checkpoint(ctx context.Context, f *fleet.Fleet, t *fleet.Task, s *review.Snapshot, why string) error {
	unlock, err := lockCheckpoints(ctx, f, t)
	if err != nil {
		return err
	}
	defer unlock()
	return pinSnapshot(ctx, s, why)
}

// still returns the snapshot of a task whose files may be changed under it.
func still(ctx context.Context, t *fleet.Task) (*review.Snapshot, error) {
	if t.Status.State.Busy() {
		return nil, fault.New(fault.Refused, "%s is %s", t.Ref, t.Status.State).Hint("fl wait %[1]s; or: fl stop %[1]s", t.Ref)
	}
	if err := t.Present(); err != nil {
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

// ResolvingFile marks a merge in a task's worktree as fl's own, which it may conclude or abort.
const ResolvingFile = "fl-resolving"

// Resolving reports whether the task is in the middle of a merge that fl began.
func Resolving(t *fleet.Task) bool {
	began, _ := small.Read(filepath.Join(t.Worktree.GitDir, ResolvingFile))
	merging, _ := small.Read(filepath.Join(t.Worktree.GitDir, "MERGE_HEAD"))
	return len(began) > 0 && string(began) == string(merging)
}

// Rewind takes a task's files and branch back to a checkpoint. What it leaves becomes a checkpoint too.
func Rewind(ctx context.Context, f *fleet.Fleet, t *fleet.Task, number int) error {
	if err := checkUnclaimed(ctx, t); err != nil {
		return err
	}
	if err := PinTurn(ctx, f, t); err != nil {
		return err
	}
	s, err := still(ctx, t)
	if err != nil {
		return err
	}
	all, err := s.Checkpoints(ctx)
	i := slices.IndexFunc(all, func(c review.Checkpoint) bool { return c.Number == number })
	if err != nil || i < 0 {
		return cmp.Or(err, error(fault.New(fault.Failed, "%s has no checkpoint %d", t.Ref, number).Hint("list them: fl rewind %s", t.Ref)))
	}
	move, err := planMove(ctx, s, state.Moment{Head: all[i].Head, Index: all[i].Head, Tree: all[i].Tree})
	if err != nil {
		return err
	}
	if err := keep(ctx, f, t, s, NewStep(state.NewID(), t), "before a rewind"); err != nil {
		return err
	}
	if err := move.apply(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	logEvent(f, &t.Task, "rewind", t.Status.State, fmt.Sprint("to checkpoint ", number))
	return nil
}

// Return puts a task back as Keep found it, after making a checkpoint of how it is now.
func Return(ctx context.Context, f *fleet.Fleet, t *fleet.Task, to state.Moment) error {
	s, err := still(ctx, t)
	if err != nil {
		return err
	}
	move, err := planMove(ctx, s, to)
	if err != nil {
		return err
	}
	if err := checkpoint(ctx, f, t, s, "before an undo"); err != nil {
		return err
	}
	return move.apply(ctx)
}
