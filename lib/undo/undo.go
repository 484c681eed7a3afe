// Package undo reverses merges, removals and rewinds.
package undo

import (
	"context"
	"slices"
	"time"

	"fl/lib/checkpoint"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/land"
	"fl/lib/snapshot"
	"fl/lib/state"
	"fl/lib/task"
	"fl/lib/trash"
)

// Result is what an undo did for one task.
type Result struct {
	Name     string
	What     string // merge or rm
	Target   string
	MovedTo  string // the commit that the target went back to, if it did
	Stays    error  // why it did not
	Rewound  bool   // its files were put back as they had been
	Restored string // the path of the task, if it was brought back
}

// Last reverses the last merge or removal of each named task or, with no names, this repository's last command.
func Last(ctx context.Context, f *fleet.Fleet, names []string) (done []Result, err error) {
	if err := trash.FollowMove(ctx, f); err != nil {
		return nil, err
	}
	if names == nil {
		names = []string{""}
	}
	var steps []*state.Step
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		found, err := task.LastSteps(ctx, f, name)
		if err != nil {
			return nil, err
		}
		steps = append(steps, found...)
	}
	if len(steps) == 0 {
		return nil, nil
	}
	slices.SortStableFunc(steps, func(a, b *state.Step) int { return b.Time.Compare(a.Time) }) // a target goes back a step at a time
	err = task.WithIntent(f.Store, state.Intent{Op: task.OpUndo, Steps: steps}, func() error {
		for _, step := range steps {
			undone, err := undoStep(ctx, f, step)
			if err != nil {
				return err
			}
			done = append(done, undone)
		}
		return nil
	})
	return done, err
}

func undoStep(ctx context.Context, f *fleet.Fleet, step *state.Step) (u Result, err error) {
	u = Result{Name: step.Task.Name, What: step.Kind(), Target: step.Task.Target}
	repo := task.RepoOf(&step.Task)
	if !step.Task.Here {
		unlockTargets, err := land.LockTargets(ctx, f, repo)
		if err != nil {
			return u, err
		}
		defer unlockTargets()
		unlock, err := trash.LockWorktrees(ctx, f, repo)
		if err != nil {
			return u, err
		}
		defer unlock()
	}
	ctx = context.WithoutCancel(ctx)
	records, err := f.Store.Load()
	if err != nil {
		return u, err
	}
	if records.Step(step.ID) == nil { // by another undo, or by taking the lock if it was cut short
		u.Restored = step.Task.Path
		return u, nil
	}
	step = records.Step(step.ID)
	t := &step.Task
	if step.Landing != nil {
		if u.Stays, err = land.ResetTarget(ctx, repo, t.Target, *step.Landing); err != nil {
			return u, err
		}
		if u.Stays == nil {
			if err := snapshot.RecordUndo(ctx, repo, step.Landing.After); err != nil {
				return u, err
			}
			// Without its approval, cron does not land it again.
			u.MovedTo, t.Merged, t.Approved, step.Landing = step.Landing.Before, time.Time{}, nil, nil
		} else if step.Removal == nil {
			return u, fault.New(fault.Refused, "cannot undo the merge of %s: %w", t.Name, u.Stays).Hint("git revert %s", step.Landing.After[:12])
		}
		step.Command = "" // a landing that stays can still be undone by name, once what came after it has been
	}
	if step.Removal != nil {
		err = trash.Restore(ctx, f, repo, step)
		u.Name, u.Restored, step.Removal = t.Name, t.Path, nil
	} else if u.MovedTo != "" {
		snapshot.ForgetHandOver(t.Path)
		err = f.Store.Update(ctx, func(records *state.Records) error {
			if kept := records.Task(t.ID); kept != nil {
				kept.Merged, kept.Approved = time.Time{}, nil
			}
			records.PutStep(step)
			return nil
		})
	}
	if err == nil && step.Rewind != nil && u.Stays == nil {
		err, u.Rewound = unwind(ctx, f.In(repo), step), true
	}
	if err == nil {
		task.LogEvent(f, t, "undo", state.Dormant, u.What)
	}
	return u, err
}

// unwind reverses a rewind, or what an agent did when a merge was handed back to it.
func unwind(ctx context.Context, f *fleet.Fleet, step *state.Step) error {
	t, err := f.ByID(ctx, step.Task.ID)
	if err == nil {
		err = checkpoint.Restore(ctx, f, t, *step.Rewind)
	}
	if step.Rewind = nil; err != nil {
		return err
	}
	return f.Store.SaveStep(ctx, step)
}
