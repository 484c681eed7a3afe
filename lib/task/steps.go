package task

import (
	"context"
	"slices"
	"time"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/layout"
	"fl/lib/state"
)

// NewStep begins the record of what a command does to a task. Steps with the same command id are undone together.
func NewStep(command string, t *fleet.Task) *state.Step {
	return &state.Step{ID: state.NewID(), Command: command, Time: time.Now(), Task: t.Task}
}

// LastSteps returns the steps that an undo would reverse, last first: the named task's last step or,
// for the name "", those of this repository's last command.
func LastSteps(ctx context.Context, f *fleet.Fleet, name string) ([]*state.Step, error) {
	place, err := f.Place()
	if err != nil {
		return nil, err
	}
	records, err := f.Store.Load()
	if err != nil {
		return nil, err
	}
	isLocal := func(t *state.Task) bool { return f.IsLocal(place, t) }
	if name == "" {
		steps := stepsOfLastCommand(records.Steps, isLocal)
		if len(steps) == 0 && place.Repo == nil {
			return nil, fault.New(fault.Failed, "%s is not in a git repository", f.Dir).Hint("name the task: fl undo NAME")
		}
		return steps, nil
	}
	if name == "." {
		t, err := f.Find(ctx, name)
		if err != nil {
			return nil, err
		}
		name = t.Name
	}
	step, err := lastStepOf(records.Steps, name, isLocal)
	if err != nil {
		return nil, err
	}
	return []*state.Step{step}, nil
}

// stepsOfLastCommand returns the local steps of the last command that has any, last first.
// A step with no command has been undone in part, and is found only by its task's name.
func stepsOfLastCommand(all []*state.Step, isLocal func(*state.Task) bool) []*state.Step {
	var steps []*state.Step
	for _, step := range slices.Backward(all) {
		if step.Command == "" || !isLocal(&step.Task) {
			continue
		}
		if len(steps) == 0 || step.Command == steps[0].Command {
			steps = append(steps, step)
		}
	}
	return steps
}

// lastStepOf returns the last step of the task named NAME or REPO:NAME. A bare name means a local task if there is
// one, and otherwise must be of just one repository.
func lastStepOf(all []*state.Step, name string, isLocal func(*state.Task) bool) (*state.Step, error) {
	var elsewhere []*state.Step
	var known []string
	for _, step := range slices.Backward(all) {
		t := &step.Task
		known = append(known, t.Name)
		if layout.IsRefOf(name, t.Repo, t.Name) {
			return step, nil
		}
		if name != t.Name {
			continue
		}
		if isLocal(t) {
			return step, nil
		}
		elsewhere = append(elsewhere, step)
	}
	if len(elsewhere) == 0 {
		return nil, fault.New(fault.Failed, "no merge, rm or rewind of %q is on record", name).
			Hint("see what is: fl undo --list").Suggest(name, known)
	}
	last := elsewhere[0]
	if slices.ContainsFunc(elsewhere, func(step *state.Step) bool { return step.Task.Repo != last.Task.Repo }) {
		return nil, fault.New(fault.Usage, "%q was in several repositories", name).
			Hint("name one, as in: fl undo %s", last.Task.Repo+":"+name)
	}
	return last, nil
}
