package land

import (
	"slices"

	"fl/lib/fleet"
)

// checkable returns the ready tasks that could land now, with the parents that they need, parents first.
// A stranger's code is never run unasked.
func checkable(tasks []*fleet.Task, conflicts []fleet.Conflict) []*fleet.Task {
	var able []*fleet.Task
	for _, t := range fleet.ParentsFirst(tasks) {
		withTarget := slices.ContainsFunc(conflicts, func(c fleet.Conflict) bool { return c.A == t && c.B == nil })
		hasParent := t.Parent == nil || slices.ContainsFunc(able, func(other *fleet.Task) bool { return other.ID == t.Parent.ID })
		if t.Stage() == fleet.Ready && hasParent && !withTarget && !t.Untrusted {
			able = append(able, t)
		}
	}
	return able
}

// lineups returns sets of tasks that could all land, such that any two that could land together are in one of them.
// A target has only one, unless some of its tasks conflict, are attempts of one group or are confined differently.
func lineups(tasks []*fleet.Task, conflicts []fleet.Conflict) [][]*fleet.Task {
	field := newField(tasks, conflicts)
	var all [][]*fleet.Task
	for i, a := range tasks {
		for _, b := range tasks[i:] {
			covered := slices.ContainsFunc(all, func(lineup []*fleet.Task) bool {
				return slices.Contains(lineup, a) && slices.Contains(lineup, b)
			})
			if covered {
				continue
			}
			if lineup := field.around(a, b); lineup != nil {
				all = append(all, lineup)
			}
		}
	}
	return all
}

// field is the tasks from which lineups are drawn.
type field struct {
	tasks       []*fleet.Task
	conflicting map[[2]*fleet.Task]bool
}

func newField(tasks []*fleet.Task, conflicts []fleet.Conflict) field {
	f := field{tasks: tasks, conflicting: map[[2]*fleet.Task]bool{}}
	for _, c := range conflicts {
		f.conflicting[[2]*fleet.Task{c.A, c.B}] = true
		f.conflicting[[2]*fleet.Task{c.B, c.A}] = true
	}
	return f
}

// around returns two tasks and as many others as fit with them, in order, or nil if the two do not fit.
func (f field) around(a, b *fleet.Task) []*fleet.Task {
	lineup := slices.Concat(f.withParents(a), f.withParents(b))
	if !f.fit(lineup, lineup) {
		return nil
	}
	for _, t := range f.tasks {
		if stack := f.withParents(t); f.fit(stack, lineup) {
			lineup = append(lineup, stack...)
		}
	}
	return slices.DeleteFunc(slices.Clone(f.tasks), func(t *fleet.Task) bool { return !slices.Contains(lineup, t) })
}

func (f field) withParents(t *fleet.Task) []*fleet.Task {
	return slices.DeleteFunc(slices.Clone(f.tasks), func(other *fleet.Task) bool { return other != t && !t.IsStackedOn(other) })
}

// fit reports whether each of some tasks could land beside each of the others.
func (f field) fit(some, others []*fleet.Task) bool {
	for _, a := range some {
		for _, b := range others {
			sameTarget := a.GitDir == b.GitDir && a.Target == b.Target
			if !sameTarget || !confinedAlike(a, b) || a.IsAlternativeTo(&b.Task) || f.conflicting[[2]*fleet.Task{a, b}] {
				return false
			}
		}
	}
	return true
}
