// Package undo reverses merges, removals and rewinds.
package undo

import (
	"context"
	"fmt"
	"slices"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/state"
	"fl/lib/task"
	"fl/lib/trash"
)

// Result is what an undo did for one task.
type Result struct {
	Name     string
	What     string // merge, rm or rewind
	Target   string
	MovedTo  string // the commit that the target went back to, if it did
	Stays    error  // why the target did not go back
	Commit   string // the merge that stays, if one does
	Rewound  bool   // the task's files were put back as they had been
	Restored string // the path of the task, if it was brought back
}

// Last reverses the last merge, removal or rewind of each named task or, with no names, this repository's last command.
// With an error, it returns what it had undone until then.
func Last(ctx context.Context, f *fleet.Fleet, names []string) ([]Result, error) {
	if err := trash.FollowMove(ctx, f); err != nil {
		return nil, err
	}
	steps, err := findSteps(ctx, f, names)
	if err != nil {
		return nil, err
	}
	return reverse(ctx, f, steps)
}

// ByID reverses the steps with those ids. It reverses none unless each is still the one to undo for its task.
func ByID(ctx context.Context, f *fleet.Fleet, ids []string) ([]Result, error) {
	if err := trash.FollowMove(ctx, f); err != nil {
		return nil, err
	}
	records, err := f.Store.Load()
	if err != nil {
		return nil, err
	}
	var steps []*state.Step
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		step := records.Step(id)
		if step == nil {
			return nil, fault.New(fault.Refused, "that step is not on record; it may have been undone already, or have expired")
		}
		if err := checkIsLast(records.Steps, step); err != nil {
			return nil, fault.New(fault.Refused, "cannot undo the %s of %s: %w", step.Kind(), step.Task.Name, err)
		}
		steps = append(steps, step)
	}
	return reverse(ctx, f, steps)
}

// checkIsLast returns an error if the step's task has a later step, which builds on this one.
func checkIsLast(all []*state.Step, step *state.Step) error {
	for _, later := range slices.Backward(all) {
		if later.ID == step.ID {
			break
		}
		if later.Task.ID == step.Task.ID {
			return fmt.Errorf("its later %s must be undone first", later.Kind())
		}
	}
	return nil
}

// reverse undoes the newest step first, since a target goes back a step at a time.
func reverse(ctx context.Context, f *fleet.Fleet, steps []*state.Step) ([]Result, error) {
	if len(steps) == 0 {
		return nil, nil
	}
	slices.SortStableFunc(steps, func(a, b *state.Step) int { return b.Time.Compare(a.Time) })
	var results []Result
	err := task.WithIntent(f.Store, state.Intent{Op: task.OpUndo, Steps: steps}, func() error {
		for _, step := range steps {
			result, err := undoStep(ctx, f, step)
			if err != nil {
				return err
			}
			results = append(results, result)
		}
		return nil
	})
	warnOfUnchecked(f, steps, results)
	return results, err
}

// warnOfUnchecked tells of each target that has been left inside a batch. The results are those of the first steps, in order.
func warnOfUnchecked(f *fleet.Fleet, steps []*state.Step, results []Result) {
	seen := map[[2]string]bool{}
	for i, result := range slices.Backward(results) {
		target := [2]string{steps[i].Task.GitDir, result.Target}
		if result.MovedTo == "" || seen[target] {
			continue
		}
		seen[target] = true
		if steps[i].OnUnchecked {
			f.Note("%s is now at %.12s, inside a batch, and that commit has not passed the check; to take back the rest of the batch: fl undo",
				result.Target, result.MovedTo)
		}
	}
}

// findSteps returns the steps to reverse.
func findSteps(ctx context.Context, f *fleet.Fleet, names []string) ([]*state.Step, error) {
	if names == nil {
		names = []string{""}
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(names)))
	var steps []*state.Step
	for _, name := range distinct {
		found, err := task.LastSteps(ctx, f, name)
		if err != nil {
			return nil, err
		}
		steps = append(steps, found...)
	}
	return steps, nil
}
