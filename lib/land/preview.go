package land

import (
	"context"

	"golang.org/x/sync/errgroup"

	"fl/lib/fault"
	"fl/lib/snapshot"
	"fl/lib/state"
)

// mergePreview is a merge that has been worked out in memory.
type mergePreview struct {
	*snapshot.Snapshot
	merged  snapshot.Merged
	changes []snapshot.Change // what it does to the target
}

// preview works out the merge with the target as it is now, and refuses what must not land.
func (m *merging) preview(ctx context.Context) (mergePreview, error) {
	work, err := m.work(ctx)
	if err != nil {
		return mergePreview{}, err
	}
	takeSnapshot := work.Snapshot
	if m.Committed {
		takeSnapshot = work.Committed
	}
	s, err := takeSnapshot(ctx)
	if err != nil {
		return mergePreview{}, err
	}
	m.trace("snapshot has tree %.12s on %.12s; %s is at %.12s", s.Tree, s.Head, m.t.Target, s.Tip)
	if err := m.vet(ctx, s); err != nil {
		return mergePreview{}, err
	}
	if err := m.vetNotPushed(ctx, s); err != nil {
		return mergePreview{}, err
	}
	m.result.Held = s.Held()
	merged, err := s.Merge(ctx)
	if err != nil {
		return mergePreview{}, err
	}
	m.trace("merged in memory as tree %.12s: empty %t, %d conflicts", merged.Tree, merged.Empty, len(merged.Conflicts))
	p := mergePreview{Snapshot: s, merged: merged}
	if merged.Empty {
		return p, m.vetIncluded(p)
	}
	if err := m.vetTurn(ctx, s); err != nil {
		return p, err
	}
	if len(merged.Conflicts) > 0 {
		m.result.Files = merged.Conflicts
		return p, m.conflictError(merged.Conflicts)
	}
	p.changes, err = m.readChanges(ctx, snapshot.Diff{Work: work, From: s.Tip, To: merged.Tree})
	if err != nil {
		return p, err
	}
	if err := m.vetIncluded(p); err != nil {
		return p, err
	}
	return p, m.vetDropped(ctx, p)
}

// work returns the task's work as this merge is to see it.
func (m *merging) work(ctx context.Context) (snapshot.Work, error) {
	work, err := m.t.Work(ctx)
	if err != nil {
		return work, err
	}
	if m.destination != nil {
		work.Refs.Tips[m.t.Target] = m.destination.Tip
	}
	if tip := m.dryRunTips[m.targetKey()]; tip != "" {
		work.Refs.Tips[m.t.Target] = tip
	}
	if m.tip != "" {
		work.Refs.Tips[m.t.Target] = m.tip
	}
	work.Include = m.Include
	return work, nil
}

// targetKey tells the task's target from those of the same name in other repositories.
func (m *merging) targetKey() string { return m.t.GitDir + m.t.Target }

// readChanges lists a diff's changes, and meanwhile searches it for conflict markers, which it refuses.
func (m *merging) readChanges(ctx context.Context, diff snapshot.Diff) ([]snapshot.Change, error) {
	var search errgroup.Group
	search.Go(func() error { return m.refuseMarkers(ctx, diff) })
	changes, changesErr := diff.Changes(ctx)
	if err := search.Wait(); err != nil {
		return nil, err
	}
	return changes, changesErr
}

// vetIncluded is CheckIncluded for a task that is alone. In a queue, a path may be meant for another task.
func (m *merging) vetIncluded(p mergePreview) error {
	if !m.alone {
		return nil
	}
	return CheckIncluded(m.t, p.Snapshot, snapshot.Paths(p.changes))
}

// succeed fills in the result of a merge that has landed, or would.
func (m *merging) succeed(p mergePreview) {
	m.result.Outcome = Merged
	m.result.Uncommitted = p.Uncommitted()
	m.result.Files = nil
	for _, change := range p.changes {
		m.result.Files = append(m.result.Files, change.Path)
		if p.HasLanded() && change.Status != "A" {
			m.result.Again = append(m.result.Again, change.Path)
		}
	}
}

// foresee is preview for a merge that has taken no lock, and has neither stopped the agent nor recorded the target.
func (m *merging) foresee(ctx context.Context) (mergePreview, error) {
	if m.Target != "" {
		m.t.Target = m.Target
	}
	m.result.Target = m.t.Target
	if err := m.t.CheckPresent(); err != nil {
		return mergePreview{}, err
	}
	if err := m.quiesce(ctx); err != nil {
		return mergePreview{}, err
	}
	if err := m.standInForNewTarget(ctx); err != nil {
		return mergePreview{}, err
	}
	if err := m.aim(ctx); err != nil {
		return mergePreview{}, err
	}
	return m.preview(ctx)
}

// dryRun says what the merge would do. It changes no branch, file or record, and runs no check or hook.
func (m *merging) dryRun(ctx context.Context) error {
	p, err := m.foresee(ctx)
	isEmpty := p.Snapshot == nil || p.merged.Empty
	if isEmpty {
		return err
	}
	if err == nil || fault.CodeOf(err) == fault.Conflict { // after a hand-back, a conflict lands with this message too
		if err := m.foretellMessage(ctx, p.Snapshot); err != nil {
			return err
		}
	}
	if err != nil {
		return err
	}
	if err := m.foreseeMove(ctx, p); err != nil {
		return err
	}
	if err := m.recallFailedCheck(ctx, p.Snapshot); err != nil {
		return err
	}
	m.succeed(p)
	tip, err := p.AsLanded(ctx, p.merged.Tree, m.t.Lent)
	m.dryRunTips[m.targetKey()] = tip
	return err
}

// recallFailedCheck tells of a check that has failed on just this work. A merge would run it again, so it may yet pass.
func (m *merging) recallFailedCheck(ctx context.Context, s *snapshot.Snapshot) error {
	last := m.t.Check
	if m.NoCheck || last == nil || last.Result != state.NotPassed {
		return nil
	}
	work, err := s.Identity(ctx)
	if err != nil {
		return err
	}
	if work.Tree == last.Tree {
		m.f.Note("the check last failed for %s, which has not changed since; its log is %s", m.t.Ref, last.Log)
	}
	return nil
}

// foreseeMove refuses a merge that the user's files would keep the target from moving to.
func (m *merging) foreseeMove(ctx context.Context, p mergePreview) error {
	if m.Push {
		return m.foreseeCatchUp(ctx, p, p.merged.Tree)
	}
	return m.foreseeOverlap(ctx, p.changes)
}

// standInForNewTarget has a dry run use a remote's branch where the merge would first make a local one from it.
func (m *merging) standInForNewTarget(ctx context.Context) error {
	if m.namedTarget == m.Target || m.dryRunTips[m.targetKey()] != "" {
		return nil
	}
	refs, err := m.t.Branches()
	if err != nil || refs.Tips[m.Target] != "" {
		return err
	}
	m.Push = false // the new branch would be just where its upstream is
	m.dryRunTips[m.targetKey()], err = m.t.Git.Git().Resolve(ctx, m.namedTarget)
	return err
}
