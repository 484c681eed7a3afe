// Package checkpoint pins a task's work at the end of each turn, and takes its files back to such a moment.
package checkpoint

import (
	"cmp"
	"context"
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
	turn, pinned := t.Status.TurnEnded.Format(time.RFC3339Nano), f.Store.TaskFile(t.ID, "checkpointed")
	if t.Worktree == nil || t.Status.TurnEnded.IsZero() {
		return nil
	}
	unlock, err := lockCheckpoints(ctx, f, t)
	if err != nil {
		return err
	}
	defer unlock()
	if last, _ := fsutil.Read(pinned); string(last) == turn || t.Worktree.Missing() {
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
	if said, _ := agent.Of(&t.Task).Outcome(ctx, t.Status, 1); len(said) > 0 {
		message = cmp.Or(text.Headline(said[0], 100), message)
	}
	if err := pinSnapshot(ctx, s, message); err != nil {
		return err
	}
	return fsutil.Replace(pinned, []byte(turn))
}

// ownSnapshot returns a snapshot that takes no account of the task's target, and so need not read every branch.
func ownSnapshot(ctx context.Context, t *fleet.Task) (*snapshot.Snapshot, error) {
	return snapshot.Work{Repo: t.Git, Worktree: t.Worktree, ID: t.ID}.Snapshot(ctx)
}

// pinSnapshot makes a checkpoint, and keeps the bytes of its files that git stores in another form.
func pinSnapshot(ctx context.Context, s *snapshot.Snapshot, message string) error {
	previous, err := s.Checkpoint(ctx, message)
	if err != nil {
		return err
	}
	return saveOriginals(ctx, s, previous)
}

// Save pins all of a task's work as it is, as a checkpoint and for an undo of the step.
func Save(ctx context.Context, f *fleet.Fleet, t *fleet.Task, step *state.Step, why string) error {
	s, err := ownSnapshot(ctx, t)
	if err != nil {
		return err
	}
	return saveForUndo(ctx, f, t, s, step, why)
}

func saveForUndo(ctx context.Context, f *fleet.Fleet, t *fleet.Task, s *snapshot.Snapshot, step *state.Step, why string) error {
	if err := pinLocked(ctx, f, t, s, why); err != nil {
		return err
	}
	g := t.Git.Git()
	staged, err := s.IndexTree(ctx)
	if err != nil {
		return err
	}
	pin, err := g.InternalCommit(ctx, "Staged work", staged, s.Head, s.Commit)
	if err != nil {
		return err
	}
	step.Rewind = &state.Moment{Head: s.Head, Index: staged, Tree: s.Tree}
	if err := g.UpdateRefs(ctx, "fl: "+why, "update "+snapshot.TaskRefs(t.ID)+"kept/"+step.ID+" "+pin); err != nil {
		return err
	}
	return f.Store.SaveStep(ctx, step)
}

func pinLocked(ctx context.Context, f *fleet.Fleet, t *fleet.Task, s *snapshot.Snapshot, why string) error {
	unlock, err := lockCheckpoints(ctx, f, t)
	if err != nil {
		return err
	}
	defer unlock()
	return pinSnapshot(ctx, s, why)
}
