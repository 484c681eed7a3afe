package state

import "slices"

// Ancestor is a task that another is stacked on, directly or not.
type Ancestor struct {
	ID     string `json:"id"`
	Landed bool   `json:"landed,omitempty"` // its work had landed when it was removed. This counts only while it has no record

	Squashed bool `json:"squashed,omitempty"` // a sync has found its work in the target, although fl did not merge it
}

// LandedUnder reports whether the task has been merged since another was stacked on it.
func (t *Task) LandedUnder(child *Task) bool { return t.Merged.After(child.Created) }

// NoteRemovedAncestor tells the tasks that are stacked on one that is being removed whether its work has landed.
// It returns the names of the children that now carry that work as their own.
func (r *Records) NoteRemovedAncestor(removed *Task, unmerged bool) (heirs []string) {
	note := func(child *Task) (isHeir bool) {
		i := slices.IndexFunc(child.Stack, func(a Ancestor) bool { return a.ID == removed.ID })
		if i < 0 {
			return false
		}
		child.Stack[i].Landed = !unmerged || removed.LandedUnder(child)
		return i == 0 && !child.Stack[i].Landed
	}
	for _, child := range r.Tasks {
		if note(child) {
			heirs = append(heirs, child.Name)
		}
	}
	for _, step := range r.Steps { // an undo may bring a child back
		note(&step.Task)
	}
	return heirs
}
