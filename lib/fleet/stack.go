package fleet

import (
	"context"
	"fmt"
	"slices"

	"fl/lib/git"
	"fl/lib/snapshot"
	"fl/lib/state"
)

// linkStacks sets the Parent and the ancestors of each of a repository's tasks.
func linkStacks(tasks []*Task) {
	byID := make(map[string]*Task, len(tasks))
	for _, t := range tasks {
		if !t.Removed {
			byID[t.ID] = t
		}
	}
	for _, t := range tasks {
		for _, recorded := range t.Stack {
			t.linkAncestor(recorded, byID[recorded.ID])
		}
	}
}

// linkAncestor adds the task's next ancestor, which is nil if it has been removed.
func (t *Task) linkAncestor(recorded state.Ancestor, ancestor *Task) {
	if ancestor == nil {
		if recorded.Landed || recorded.Squashed {
			t.ancestors = append(t.ancestors, snapshot.Ancestor{ID: recorded.ID, Landed: true})
		}
		return
	}
	landed := recorded.Squashed || ancestor.LandedUnder(&t.Task)
	t.ancestors = append(t.ancestors, snapshot.Ancestor{ID: ancestor.ID, Branch: ancestor.Branch, Landed: landed})
	if t.Parent == nil && !landed && !t.Removed {
		t.Parent = ancestor
	}
}

// Ancestors returns the tasks that the task is stacked on, as package snapshot needs them.
func (t *Task) Ancestors() []snapshot.Ancestor { return t.ancestors }

// UnlandedStack returns the task's Stack, less the ancestors that have landed.
func (t *Task) UnlandedStack() []state.Ancestor {
	return slices.DeleteFunc(slices.Clone(t.Stack), func(recorded state.Ancestor) bool {
		return slices.ContainsFunc(t.ancestors, func(a snapshot.Ancestor) bool { return a.ID == recorded.ID && a.Landed })
	})
}

// UnlandedParent returns the nearest task below this one that has work which its target lacks, and that work as it is now.
// Without one it returns nil, and the task belongs on its target. Unlike Parent, it sees through a squash that fl did not make.
func (t *Task) UnlandedParent(ctx context.Context) (*Task, *snapshot.Snapshot, error) {
	if t.Parent == nil {
		return nil, nil, nil
	}
	refs, err := t.Git.Refs(ctx)
	if err != nil {
		return nil, nil, fmt.Errorf("read the branches: %w", err)
	}
	return t.UnlandedParentAmong(ctx, refs)
}

// UnlandedParentAmong is UnlandedParent against the branches as the caller has them.
func (t *Task) UnlandedParentAmong(ctx context.Context, refs git.Refs) (*Task, *snapshot.Snapshot, error) {
	if t.Parent == nil {
		return nil, nil, nil
	}
	if t.Parent.Worktree == nil {
		return nil, nil, t.Parent.Gone()
	}
	lower, lowerWork, err := t.Parent.UnlandedParentAmong(ctx, refs)
	if err != nil {
		return nil, nil, err
	}
	work, err := t.Parent.work(refs).Snapshot(ctx)
	if err != nil {
		return nil, nil, fmt.Errorf("read the parent of %s: %w", t.Ref, err)
	}
	if lower == nil {
		work = work.Unstacked()
	}
	if work.Unmerged(ctx) {
		return t.Parent, work, nil
	}
	return lower, lowerWork, nil
}

// IsStackedOn reports whether another task is the task's parent, or lies further below it.
func (t *Task) IsStackedOn(other *Task) bool { return t.HasUnlandedAncestor(other.ID) }

// HasUnlandedAncestor is IsStackedOn for the task with that id.
func (t *Task) HasUnlandedAncestor(id string) bool {
	return slices.ContainsFunc(t.ancestors, func(a snapshot.Ancestor) bool { return a.ID == id && !a.Landed })
}

// ParentsFirst returns the tasks in the order given, except that each comes after those that it is stacked on.
func ParentsFirst(tasks []*Task) []*Task {
	ordered := make([]*Task, 0, len(tasks))
	placed := make([]bool, len(tasks))
	var place func(i int)
	place = func(i int) {
		if placed[i] {
			return
		}
		placed[i] = true
		for j, other := range tasks {
			if tasks[i].IsStackedOn(other) {
				place(j)
			}
		}
		ordered = append(ordered, tasks[i])
	}
	for i := range tasks {
		place(i)
	}
	return ordered
}

func (t *Task) parentName() string {
	if t.Parent == nil {
		return ""
	}
	return t.Parent.Name
}
