package task

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/state"
)

// NewStep begins the record of what a command does to a task.
func NewStep(command string, t *fleet.Task) *state.Step {
	return &state.Step{ID: state.NewID(), Command: command, Time: time.Now(), Task: t.Task}
}

// LastSteps returns the steps to reverse, last first.
func LastSteps(ctx context.Context, f *fleet.Fleet, name string) ([]*state.Step, error) {
	place, err := f.Place()
	if err != nil {
		return nil, err
	}
	records, err := f.Store.Load()
	if err != nil {
		return nil, err
	}
	local := func(t *state.Task) bool { return f.IsLocal(place, t) }
	if name == "." {
		t, err := f.Find(ctx, name)
		if err != nil {
			return nil, err
		}
		name = t.Name
	}
	var here, elsewhere []*state.Step
	var names []string
	for _, step := range slices.Backward(records.Steps) {
		t := &step.Task
		names = append(names, t.Name)
		switch {
		case name == "" && local(t) && step.Command != "" && (len(here) == 0 || step.Command == here[0].Command):
			here = append(here, step)
		case name == "":
		case name == t.Name && local(t), name == filepath.Base(t.Repo)+":"+t.Name, name == t.Repo+":"+t.Name:
			return []*state.Step{step}, nil
		case name == t.Name && !slices.ContainsFunc(elsewhere, func(s *state.Step) bool { return s.Task.Repo == t.Repo }):
			elsewhere = append(elsewhere, step)
		}
	}
	switch {
	case name == "" && place.Repo == nil && len(here) == 0:
		return nil, fault.New(fault.Failed, "%s is not in a git repository", f.Dir).Hint("name the task: fl undo NAME")
	case name == "":
		return here, nil
	case len(elsewhere) == 0:
		return nil, fault.New(fault.Failed, "no merge, rm or rewind of %q is on record", name).Hint("see what is: fl undo --list").Suggest(name, names)
	case len(elsewhere) > 1:
		return nil, fault.New(fault.Usage, "%q was in several repositories", name).Hint("name one, as in: fl undo %s", elsewhere[0].Task.Repo+":"+name)
	}
	return elsewhere, nil
}
