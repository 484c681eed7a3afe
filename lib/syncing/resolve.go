package syncing

import (
	"context"
	"errors"
	"fmt"

	"fl/lib/checkpoint"
	"fl/lib/land"
	"fl/lib/rebase"
	"fl/lib/snapshot"
	"fl/lib/state"
	"fl/lib/task"
)

// resolve has the task's agent resolve a conflict. If it does not, the task goes back to how it was.
func (y *taskSync) resolve(ctx context.Context, s *snapshot.Snapshot, job *rebase.Job) error {
	step := task.NewStep(y.command, y.t)
	step.Sync = &state.Shift{}
	if err := checkpoint.Save(ctx, y.f, y.t, step, "before a hand-back"); err != nil {
		return err
	}
	intended, err := checkpoint.IntendedFiles(ctx, s.Worktree)
	if err != nil {
		return err
	}
	err = y.handBack(ctx, s, job, *step.Rewind)
	ctx = context.WithoutCancel(ctx)
	if err == nil {
		return checkpoint.IntendToAdd(ctx, s.Worktree, intended)
	}
	y.t.Refresh()
	if failure := checkpoint.Restore(ctx, y.f, y.t, *step.Rewind); failure != nil {
		y.f.Note("its agent may still be at it; to put %s back as it was: fl stop %[1]s; fl undo %[1]s", y.t.Ref)
		return err
	}
	if failure := checkpoint.IntendToAdd(ctx, s.Worktree, intended); failure != nil {
		return errors.Join(err, failure)
	}
	step.Rewind = nil
	return errors.Join(err, y.f.Store.SaveStep(ctx, step))
}

// handBack gives the agent all of its work as one merge, and then parts the result into commits, index and files again.
func (y *taskSync) handBack(ctx context.Context, s *snapshot.Snapshot, job *rebase.Job, before state.Moment) error {
	theirs, err := job.Joined(ctx, y.t.Git.Git())
	if err != nil {
		return err
	}
	resolved, unresolved, err := land.ResolveConflicts(ctx, y.f, s, y.t, land.Incoming{Name: job.Name, Commit: theirs})
	if err != nil {
		return err
	}
	if len(unresolved) > 0 {
		return y.errConflict(&rebase.Conflict{Files: unresolved})
	}
	job.Resolved = resolved.Tree
	outcome, err := job.Commits(ctx)
	if err != nil {
		return err
	}
	after, err := job.Layers(ctx, before, outcome.Head, nil)
	if err != nil {
		return err
	}
	if err := y.noteFooting(ctx, s, plan{Outcome: outcome, onto: job.Onto}); err != nil {
		return err
	}
	if err := checkpoint.SetHeadAndIndex(ctx, resolved, after, "fl: sync"); err != nil {
		return fmt.Errorf("reset the branch and index of %s: %w", y.t.Ref, err)
	}
	y.succeed(outcome)
	return y.leaveSquashedParents(ctx, s)
}
