package land

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/state"
	"fl/lib/task"
	"fl/lib/trash"
)

// Alternatives returns the other attempts of a task's group that have not been removed.
func Alternatives(ctx context.Context, f *fleet.Fleet, t *fleet.Task) ([]*fleet.Task, error) {
	group, err := f.GroupOf(ctx, t)
	return slices.DeleteFunc(group, func(other *fleet.Task) bool { return other.ID == t.ID || other.Removed }), err
}

// RemoveAlternatives removes the rest of a picked task's group, and returns those that it could. The pick must have landed.
// If that was after the time given, the removals are undone together with it.
func RemoveAlternatives(ctx context.Context, f *fleet.Fleet, picked *fleet.Task, since time.Time) ([]*fleet.Task, error) {
	records, err := f.Store.Load()
	if err != nil {
		return nil, err
	}
	command := state.NewID()
	for _, step := range records.Steps {
		if step.Task.ID == picked.ID && step.Command != "" && !step.Time.Before(since) {
			command = step.Command
		}
	}
	others, err := Alternatives(ctx, f, picked)
	if err != nil {
		return nil, err
	}
	var removed []*fleet.Task
	var failures []error
	for _, t := range others {
		if !t.OwnsDir {
			f.Note("kept %s, whose worktree fl did not make", t.Ref)
			continue
		}
		if err := trash.Remove(ctx, f, t, trash.Removal{Force: true, Step: task.NewStep(command, t)}); err != nil {
			failures = append(failures, fmt.Errorf("kept %s: %w", t.Ref, err))
			continue
		}
		removed = append(removed, t)
	}
	return removed, errors.Join(failures...)
}

// Contested returns the attempts among some tasks that would not be the only one of their group to land.
func Contested(f *fleet.Fleet, tasks []*fleet.Task) ([]*fleet.Task, error) {
	if len(fleet.Groups(tasks)) == 0 {
		return nil, nil
	}
	records, err := f.Store.Load()
	if err != nil {
		return nil, err
	}
	var landing []*state.Task
	for _, t := range tasks {
		landing = append(landing, &t.Task)
	}
	for _, step := range records.Steps {
		if step.Landing != nil {
			landing = append(landing, &step.Task)
		}
	}
	alone := func(t *fleet.Task) bool { return t.Removed || !slices.ContainsFunc(landing, t.IsAlternativeTo) }
	return slices.DeleteFunc(slices.Clone(tasks), alone), nil
}

// RefuseContested returns the result for a contested attempt that nobody has chosen.
func RefuseContested(t *fleet.Task) Result {
	err := fault.New(fault.Refused, "%s is skipped, since it would not be the only attempt of %s to land", t.Ref, t.Group).
		Hint("compare them: fl ls --group %[1]s; keep only this: fl merge --pick %[1]s; or land it as well: fl merge %[1]s", t.Ref)
	return Result{ID: t.ID, Name: t.Ref, Target: t.Target, Outcome: Refused, Files: []string{}, Held: []string{}, Err: err}
}
