package land

import (
	"context"
	"slices"
	"strings"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/snapshot"
)

// queued is a task that a queue has dealt with.
type queued struct {
	task    *fleet.Task
	outcome Outcome
}

// refuseAfterFailedParent skips a task that is stacked on one which has failed earlier in the queue.
func (m *merging) refuseAfterFailedParent() error {
	for _, earlier := range m.earlier {
		failed := earlier.outcome != Merged && earlier.outcome != Empty
		if failed && m.t.IsStackedOn(earlier.task) {
			return fault.New(fault.Refused, "%s is skipped, since it is stacked on %s, which did not land", m.t.Ref, earlier.task.Ref).
				Hint("fix that, then: fl merge"+stackArguments(m.t), stackRefs(m.t)...)
		}
	}
	return nil
}

// vetStack refuses work that is built on a parent's which has not landed. If the target has the parent's work after all,
// as after a squash that fl did not make, it takes the snapshot off its stack.
func (m *merging) vetStack(ctx context.Context, s *snapshot.Snapshot) error {
	if !s.IsStacked() {
		return nil
	}
	parent, _, err := m.t.UnlandedParentAmong(ctx, s.Refs)
	if err != nil {
		return err
	}
	if parent == nil || parent.Branch == m.t.Target || m.wouldHaveLanded(parent) {
		*s = *s.Unstacked()
		return nil
	}
	return fault.New(fault.Refused, "%s is stacked on %s, which has not landed", m.t.Ref, parent.Ref).
		Hint("read that: fl diff %s; then land them together: fl merge"+stackArguments(m.t),
			slices.Insert(stackRefs(m.t), 0, parent.Ref)...).
		Offer(fault.ShowDiff, parent.ID)
}

// wouldHaveLanded reports whether a dry run has already merged a task.
func (m *merging) wouldHaveLanded(t *fleet.Task) bool {
	return m.DryRun && slices.ContainsFunc(m.earlier, func(q queued) bool { return q.task.ID == t.ID && q.outcome == Merged })
}

// stackRefs returns the refs of a task and of those below it, the lowest first, as arguments for a hint.
func stackRefs(t *fleet.Task) []string {
	if t == nil {
		return nil
	}
	return append(stackRefs(t.Parent), t.Ref)
}

// stackArguments returns the part of a hint's format that takes stackRefs.
func stackArguments(t *fleet.Task) string { return strings.Repeat(" %s", len(stackRefs(t))) }
