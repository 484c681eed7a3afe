package undo

import (
	"context"
	"fmt"
	"time"

	"fl/lib/checkpoint"
	"fl/lib/diag"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/land"
	"fl/lib/snapshot"
	"fl/lib/state"
	"fl/lib/task"
	"fl/lib/trash"
)

// reversal is the undo of one step. Each part of the step is cleared once it has been reversed.
type reversal struct {
	f      *fleet.Fleet
	repo   *git.Repo
	step   *state.Step
	result Result
}

// undoStep takes the repository's locks, and reverses a step as it is on record by then.
func undoStep(ctx context.Context, f *fleet.Fleet, seen *state.Step) (Result, error) {
	result := Result{Name: seen.Task.Name, What: seen.Kind(), Target: seen.Task.Target}
	repo := task.RepoOf(&seen.Task)
	if !seen.Task.Here {
		unlockTargets, err := land.LockTargets(ctx, f, repo)
		if err != nil {
			return result, err
		}
		defer unlockTargets()
		unlockWorktrees, err := trash.LockWorktrees(ctx, f, repo)
		if err != nil {
			return result, err
		}
		defer unlockWorktrees()
	}
	records, err := f.Store.Load()
	if err != nil {
		return result, err
	}
	step := records.Step(seen.ID)
	if step == nil { // another undo has reversed it, or taking the lock has, if it was cut short
		diag.Tracef("undo %s: step %s has already been reversed", result.Name, seen.ID)
		result.Restored = seen.Task.Path
		return result, nil
	}
	diag.Tracef("undo %s: reverse step %s, a %s", result.Name, step.ID, step.Kind())
	r := &reversal{f: f, repo: repo, step: step, result: result}
	err = r.run(context.WithoutCancel(ctx))
	return r.result, err
}

// run moves the target back, then brings the task back, and last puts back its files.
func (r *reversal) run(ctx context.Context) error {
	landing := r.step.Landing
	if landing != nil {
		if err := r.undoLanding(ctx); err != nil {
			return err
		}
	}
	var err error
	switch {
	case r.step.Removal != nil:
		err = r.undoRemoval(ctx) // which saves the step too
	case r.result.MovedTo != "":
		err = r.recordUnmerged(ctx)
	}
	if err != nil {
		return err
	}
	if r.step.Rewind != nil && r.result.Stays == nil {
		if err := r.undoRewind(ctx); err != nil {
			return err
		}
	}
	event := state.NewEvent(&r.step.Task, "undo", state.Dormant, r.result.What)
	if r.result.MovedTo != "" {
		event.Landing = landing
	}
	r.f.Store.Log(event)
	return nil
}

// undoLanding moves the target back. If that would be wrong, the undo goes on only if it has a task to bring back.
func (r *reversal) undoLanding(ctx context.Context) error {
	t, landing := &r.step.Task, r.step.Landing
	stays, err := land.ResetTarget(ctx, r.repo, t.Target, *landing)
	if err != nil {
		return err
	}
	if stays != nil {
		diag.Tracef("undo %s: the landing stays, because %v", t.Name, stays)
		if r.step.Removal == nil {
			return fault.New(fault.Refused, "cannot undo the merge of %s: %w", t.Name, stays).Hint("git revert %s", landing.After[:12])
		}
		r.result.Stays = stays
		r.result.Commit = landing.After
		r.step.Command = "" // the landing can still be undone by name, once what came after it has been
		return nil
	}
	if err := snapshot.RecordUndo(ctx, r.repo, landing.After); err != nil {
		return fmt.Errorf("record that the merge of %s is undone: %w", t.Name, err)
	}
	r.result.MovedTo = landing.Before
	markUnmerged(t)
	r.step.Landing = nil
	r.step.Command = ""
	return nil
}

// markUnmerged clears a task's merge, and its approval too, so that cron does not land it again.
func markUnmerged(t *state.Task) {
	t.Merged = time.Time{}
	t.Approved = nil
}

func (r *reversal) undoRemoval(ctx context.Context) error {
	if err := trash.Restore(ctx, r.f, r.repo, r.step); err != nil {
		return err
	}
	r.result.Name = r.step.Task.Name
	r.result.Restored = r.step.Task.Path
	r.step.Removal = nil
	return nil
}

// recordUnmerged saves the undo of a merge after which the task had stayed.
func (r *reversal) recordUnmerged(ctx context.Context) error {
	snapshot.ForgetHandOver(r.step.Task.Path)
	return r.f.Store.Update(ctx, func(records *state.Records) error {
		if t := records.Task(r.step.Task.ID); t != nil {
			markUnmerged(t)
		}
		records.PutStep(r.step)
		return nil
	})
}

// undoRewind reverses a rewind, or what an agent did when a merge was handed back to it.
func (r *reversal) undoRewind(ctx context.Context) error {
	f := r.f.In(r.repo)
	t, err := f.ByID(ctx, r.step.Task.ID)
	if err != nil {
		return err
	}
	if err := checkpoint.Restore(ctx, f, t, *r.step.Rewind); err != nil {
		return err
	}
	r.result.Rewound = true
	r.step.Rewind = nil
	return f.Store.SaveStep(ctx, r.step)
}
