package state

// Ancestor is a task that another is stacked on, directly or not.
type Ancestor struct {
	ID     string `json:"id"`
	Landed bool   `json:"landed,omitempty"` // its work had landed when it was removed. This counts only while it has no record
}

// LandedUnder reports whether the task has been merged since another was stacked on it.
func (t *Task) LandedUnder(child *Task) bool { return t.Merged.After(child.Created) }

// NoteRemovedAncestor tells the tasks that are stacked on one that is being removed whether its work has landed.
func (r *Records) NoteRemovedAncestor(removed *Task, unmerged bool) {
	note := func(child *Task) {
		for i, ancestor := range child.Stack {
			if ancestor.ID == removed.ID {
				child.Stack[i].Landed = !unmerged || removed.LandedUnder(child)
			}
		}
	}
	for _, child := range r.Tasks {
		note(child)
	}
	for _, step := range r.Steps { // an undo may bring a child back
		note(&step.Task)
	}
}
