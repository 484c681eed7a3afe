// Package checkpoint pins a task's work at the end of each turn, and takes its files back to such a moment.
package checkpoint

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"fl/lib/agent"
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/snapshot"
	"fl/lib/state"
	"fl/lib/text"
)

func lockCheckpoints(ctx context.Context, f *fleet.Fleet, t *fleet.Task) (unlock func(), err error) {
	return state.Lock(ctx, f.Store.TaskFile(t.ID, "checkpoint.lock"), time.Minute)
}

// PinTurn makes the checkpoint of a task's last turn, if that has not been done. The holder has it done in the
// background; whatever could change the files first calls it too, so that no checkpoint holds the next turn's work.
func PinTurn(ctx context.Context, f *fleet.Fleet, t *fleet.Task) error {
	if t.Worktree == nil || t.Status.TurnEnded.IsZero() {
		return nil
	}
	turn := t.Status.TurnEnded.Format(time.RFC3339Nano)
	unlock, err := lockCheckpoints(ctx, f, t)
	if err != nil {
		return err
	}
	defer unlock()
	lastTurnFile := f.Store.TaskFile(t.ID, "checkpointed")
	lastTurn, _ := fsutil.Read(lastTurnFile) // there is none before the first checkpoint
	if string(lastTurn) == turn || t.Worktree.Missing() {
		return nil
	}
	s, err := ownSnapshot(ctx, t)
	if err != nil {
		return err
	}
	if err := t.Worktree.Verify(); err != nil { // it may have been removed meanwhile
		return err
	}
	if err := pinSnapshot(ctx, s, turnMessage(ctx, t)); err != nil {
		return err
	}
	return fsutil.Replace(lastTurnFile, []byte(turn))
}

// turnMessage describes a task's last turn by the start of what its agent said.
func turnMessage(ctx context.Context, t *fleet.Task) string {
	const fallback = "end of turn"
	said, _ := agent.Of(&t.Task).Outcome(ctx, t.Status, 1) // not every agent has a transcript
	if len(said) == 0 {
		return fallback
	}
	return cmp.Or(text.Headline(said[0], 100), fallback)
}

// ownSnapshot returns a snapshot that takes no account of the task's target, and so need not read every branch.
func ownSnapshot(ctx context.Context, t *fleet.Task) (*snapshot.Snapshot, error) {
	return snapshot.Work{Repo: t.Git, Worktree: t.Worktree, ID: t.ID}.Snapshot(ctx)
}

// pinSnapshot makes a checkpoint, and keeps the bytes of its files that git stores in another form.
// The caller holds lockCheckpoints.
func pinSnapshot(ctx context.Context, s *snapshot.Snapshot, message string) error {
	previous, err := s.Checkpoint(ctx, message)
	if err != nil {
		return fmt.Errorf("make a checkpoint: %w", err)
	}
	return saveOriginals(ctx, s, previous)
}

// lockAndPin is pinSnapshot for a caller that does not hold the lock.
func lockAndPin(ctx context.Context, f *fleet.Fleet, t *fleet.Task, s *snapshot.Snapshot, message string) error {
	unlock, err := lockCheckpoints(ctx, f, t)
	if err != nil {
		return err
	}
	defer unlock()
	return pinSnapshot(ctx, s, message)
}

// Save pins all of a task's work as it is, as a checkpoint and for an undo of the step. It sets and saves the step's Rewind.
func Save(ctx context.Context, f *fleet.Fleet, t *fleet.Task, step *state.Step, why string) error {
	s, err := ownSnapshot(ctx, t)
	if err != nil {
		return err
	}
	return saveForUndo(ctx, f, t, s, step, why)
}

// saveForUndo is Save for a snapshot that has been taken. A checkpoint has no index, so a ref of the step's own keeps that.
func saveForUndo(ctx context.Context, f *fleet.Fleet, t *fleet.Task, s *snapshot.Snapshot, step *state.Step, why string) error {
	if err := lockAndPin(ctx, f, t, s, why); err != nil {
		return err
	}
	staged, err := s.IndexTree(ctx)
	if err != nil {
		return fmt.Errorf("read the index of %s: %w", t.Ref, err)
	}
	step.Rewind = &state.Moment{Head: s.Head, Index: staged, Tree: s.Tree}
	pin, err := Pin(ctx, s, step)
	if err != nil {
		return err
	}
	if err := t.Git.Git().UpdateRefs(ctx, "fl: "+why, pin); err != nil {
		return fmt.Errorf("pin the work of %s: %w", t.Ref, err)
	}
	return f.Store.SaveStep(ctx, step)
}

// Pin returns the ref update that keeps a step's Rewind, which is of that snapshot, from git gc.
func Pin(ctx context.Context, s *snapshot.Snapshot, step *state.Step) (update string, err error) {
	commit := s.Commit
	if s.Staged || len(s.Unresolved) > 0 {
		commit, err = s.Repo.Git().InternalCommit(ctx, "Staged work", step.Rewind.Index, s.Head, s.Commit)
		if err != nil {
			return "", fmt.Errorf("commit the index of %s: %w", step.Task.Name, err)
		}
	}
	return "update " + snapshot.TaskRefs(s.ID) + "kept/" + step.ID + " " + commit, nil
}
