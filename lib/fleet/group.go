package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"fl/lib/fault"
	"fl/lib/lookup"
	"fl/lib/state"
)

// IsAlternativeTo reports whether two tasks are different attempts at one prompt.
func (t *Task) IsAlternativeTo(other *state.Task) bool {
	return t.Group != "" && t.Group == other.Group && t.GitDir == other.GitDir && t.ID != other.ID
}

// CheckInGroup returns an error unless the task is one of several attempts.
func (t *Task) CheckInGroup() error {
	if t.Group != "" {
		return nil
	}
	return fault.New(fault.Failed, "%s is in no group of attempts", t.Ref).Hint("make one with fl spawn --count, or a list of agents")
}

// GroupOf returns the attempts of a task's group, itself among them, in the order in which they were made.
func (f *Fleet) GroupOf(ctx context.Context, member *Task) ([]*Task, error) {
	if err := member.CheckInGroup(); err != nil {
		return nil, err
	}
	tasks, err := f.List(ctx, true)
	if err != nil {
		return nil, err
	}
	tasks = slices.DeleteFunc(tasks, func(t *Task) bool { return t.ID != member.ID && !member.IsAlternativeTo(&t.Task) })
	slices.SortFunc(tasks, byCreation)
	return tasks, nil
}

func byCreation(a, b *Task) int {
	return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.Ref, b.Ref))
}

// FindGroup returns the attempts of the group with that name, or else of the task with it.
func (f *Fleet) FindGroup(ctx context.Context, name string) ([]*Task, error) {
	var known []string
	for _, all := range []bool{false, true} {
		tasks, err := f.List(ctx, all)
		if err != nil {
			return nil, err
		}
		known = Groups(tasks)
		members := slices.DeleteFunc(tasks, func(t *Task) bool { return t.Group != name })
		if len(members) == 0 {
			continue
		}
		if other := lookup.First(members, func(t *Task) bool { return t.GitDir != members[0].GitDir }); other != nil {
			return nil, ambiguous(name, []*Task{members[0], other})
		}
		return f.GroupOf(ctx, members[0])
	}
	member, err := f.Find(ctx, name)
	if fault.CodeOf(err) == fault.Failed {
		return nil, fault.New(fault.Failed, "no group or task is named %q", name).Hint("see: fl ls --all").Suggest(name, known)
	}
	if err != nil {
		return nil, err
	}
	return f.GroupOf(ctx, member)
}

// Groups returns the names of the groups that some tasks are in.
func Groups(tasks []*Task) []string {
	var names []string
	for _, t := range tasks {
		if t.Group != "" {
			names = append(names, t.Group)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Attempt is a task as a comparison shows it.
type Attempt struct {
	*Row
	Worked time.Duration // without the time that it was queued, waiting or at rest
}

// Attempts returns tasks that have been counted, for comparison, in the order in which they were made.
func (f *Fleet) Attempts(ctx context.Context, tasks []*Task) ([]Attempt, error) {
	var attempts []Attempt
	for _, t := range slices.SortedFunc(slices.Values(tasks), byCreation) {
		events, err := f.Events(ctx, t)
		if err != nil {
			return nil, fmt.Errorf("read the history of %s: %w", t.Ref, err)
		}
		attempts = append(attempts, Attempt{Row: t.Row(), Worked: timeWorked(events, t.Status.State, time.Now())})
	}
	return attempts, nil
}

// timeWorked adds up the spells of work in a task's history. One with no end counts only if it is still going on.
func timeWorked(events []state.Event, current state.State, now time.Time) time.Duration {
	var worked time.Duration
	var began time.Time
	for _, event := range events {
		switch {
		case event.Type == "resume": // a spell that a reboot cut short has no known end
			began = time.Time{}
		case event.Type != "state" && event.Type != "stop":
		case event.Type == "state" && event.State == state.Working:
			began = cmp.Or(began, event.Time)
		case !began.IsZero():
			worked += event.Time.Sub(began)
			began = time.Time{}
		}
	}
	if current == state.Working && !began.IsZero() {
		worked += now.Sub(began)
	}
	return worked
}
