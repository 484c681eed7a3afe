package land

import (
	"context"
	"slices"

	"fl/lib/fleet"
	"fl/lib/state"
	"fl/lib/task"
)

// Approve marks a task's exact content as reviewed, and reports whether that differs from what the user last saw.
func Approve(ctx context.Context, f *fleet.Fleet, t *fleet.Task, expected Expectation) (unseen bool, err error) {
	s, err := t.Snapshot(ctx)
	if err != nil {
		return false, err
	}
	if err := expected.Check(ctx, t, s); err != nil {
		return false, err
	}
	if d, seenBefore, err := s.SinceSeen(ctx); err == nil && seenBefore {
		changes, _ := d.Changes(ctx) // it is only for a remark
		unseen = len(changes) > 0
	}
	work, err := s.Identity(ctx)
	if err != nil {
		return false, err
	}
	approval := state.Approval(work)
	if err := task.Edit(ctx, f, t, func(r *state.Task) { r.Approved = &approval }); err != nil {
		return false, err
	}
	f.Store.Log(state.NewEvent(&t.Task, "approve", t.Status.State, ""))
	return unseen, s.MarkSeen(ctx, work)
}

// Approved returns the tasks whose approval holds and whose agents are at rest, oldest first.
func Approved(ctx context.Context, f *fleet.Fleet, tasks []*fleet.Task) []*fleet.Task {
	tasks = slices.DeleteFunc(tasks, func(t *fleet.Task) bool { return t.Approved == nil || t.Status.State.Busy() || t.Claim != "" })
	f.Count(ctx, tasks)
	slices.SortFunc(tasks, func(a, b *fleet.Task) int { return a.Created.Compare(b.Created) })
	return slices.DeleteFunc(tasks, func(t *fleet.Task) bool { return !t.IsApproved() || t.Review.Files == 0 })
}
