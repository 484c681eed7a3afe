package syncing

import (
	"context"
	"slices"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/rebase"
	"fl/lib/snapshot"
	"fl/lib/state"
	"fl/lib/task"
)

// inWaves groups tasks, so that none is stacked on one in its own wave or a later one.
func inWaves(tasks []*fleet.Task) [][]*fleet.Task {
	var waves [][]*fleet.Task
	for _, t := range fleet.ParentsFirst(tasks) {
		next := 0
		for i, wave := range waves {
			if slices.ContainsFunc(wave, t.IsStackedOn) {
				next = i + 1
			}
		}
		if next == len(waves) {
			waves = append(waves, nil)
		}
		waves[next] = append(waves[next], t)
	}
	return waves
}

// spanOf says which commits are a task's own, and where they are to go: onto its parent's work until that has landed,
// and otherwise onto its target.
func (y *taskSync) spanOf(ctx context.Context, s *snapshot.Snapshot) (rebase.Span, error) {
	span := rebase.Span{Onto: s.Tip, Name: y.t.Target, Bases: s.Bases(), Replaced: s.Replaced(), Landed: s.LastLanded()}
	parent, work, err := y.t.UnlandedParentAmong(ctx, s.Refs)
	if err != nil {
		return span, err
	}
	if parent == nil {
		return withFork(ctx, span, s)
	}
	if parent.Worktree.Operation() != "" || len(work.Unresolved) > 0 {
		return span, fault.New(fault.Refused, "%s is stacked on %s, which is in the middle of a merge or a rebase", y.t.Ref, parent.Ref).
			Hint("finish or abort that in %s", parent.Path)
	}
	y.parentWork = work
	span.Onto = s.FootingOn(ctx, work)
	span.Name = parent.Name
	span.Bases = append(span.Bases, s.Tip) // the task may have more of the target than its parent has
	return span, nil
}

// withFork adds to a span onto the target the merge base that the snapshot has found, unless there are old bases.
func withFork(ctx context.Context, span rebase.Span, s *snapshot.Snapshot) (rebase.Span, error) {
	if len(span.Bases)+len(span.Replaced) > 0 {
		return span, nil
	}
	fork, err := s.Base(ctx)
	span.Fork = fork
	return span, err
}

// noteFooting records what a task is about to be built on. The record counts only while the task's history has those commits.
func (y *taskSync) noteFooting(ctx context.Context, s *snapshot.Snapshot, p plan) error {
	if y.parentWork != nil {
		if err := snapshot.Borrow(s.Worktree, y.parentWork, p.onto); err != nil {
			return err
		}
	}
	if p.Method == rebase.Merged {
		return s.NoteReplacement(ctx, p.Head, p.onto)
	}
	return nil
}

// leaveSquashedParents ends a task's link to parents whose work the target has gained by a route that fl did not see.
func (y *taskSync) leaveSquashedParents(ctx context.Context, s *snapshot.Snapshot) error {
	if y.parentWork != nil || !s.IsStacked() || s.TargetLacksLoans(ctx) {
		return nil
	}
	return task.Edit(ctx, y.f, y.t, func(record *state.Task) {
		for i, ancestor := range record.Stack {
			if y.t.HasUnlandedAncestor(ancestor.ID) {
				record.Stack[i].Squashed = true
			}
		}
	})
}
