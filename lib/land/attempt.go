package land

import (
	"context"
	"errors"

	"fl/lib/git"
	"fl/lib/snapshot"
	"fl/lib/state"
)

// attempts is how often a merge is made, if its target keeps moving.
const attempts = 5

// land tries until the target stays put for long enough. It returns the snapshot, unless the task never had any work.
//
// Merges that run a check take turns at the queue, so that none has to run it twice for another. The lock on the
// targets is held only for the commit, so that a long check holds up nothing else.
func (m *merging) land(ctx context.Context) (*snapshot.Snapshot, error) {
	lock := lockQueue
	if m.NoCheck {
		lock = LockTargets
	}
	unlock, err := lock(ctx, m.f, m.t.Git)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := m.conclude(ctx); err != nil {
		return nil, err
	}
	for attempt := 1; ; attempt++ {
		landed, err := m.attempt(ctx)
		if !errors.Is(err, errTargetMoved) || attempt == attempts {
			return landed, err
		}
		m.trace("%s moved during attempt %d", m.t.Target, attempt)
	}
}

// attempt lands the work on the target as it is now.
func (m *merging) attempt(ctx context.Context) (*snapshot.Snapshot, error) {
	m.result.Files = []string{}
	if err := m.aim(ctx); err != nil {
		return nil, err
	}
	p, err := m.preview(ctx)
	if err != nil {
		return nil, err
	}
	if p.merged.Empty {
		return m.nothingNew(ctx, p.Snapshot)
	}
	if !m.NoCheck {
		m.trace("check tree %.12s", p.merged.Tree)
		if _, err := check(ctx, m.f, m.t, m.settings, p.Snapshot, p.merged.Tree); err != nil {
			return nil, err
		}
		unlock, err := m.lockToMove(ctx)
		if err != nil {
			return nil, err
		}
		defer unlock()
		if err := m.checkTargetIsAt(ctx, p.Tip); err != nil {
			return nil, err
		}
	}
	if err := m.commitAndAdvance(ctx, p); err != nil {
		return nil, err
	}
	return p.Snapshot, nil
}

// lockToMove locks the targets, unless the merge has held that lock from the start.
func (m *merging) lockToMove(ctx context.Context) (unlock func(), err error) {
	if m.NoCheck {
		return func() {}, nil
	}
	return LockTargets(ctx, m.f, m.t.Git)
}

// checkTargetIsAt returns errTargetMoved if the target is no longer at that commit.
func (m *merging) checkTargetIsAt(ctx context.Context, commit string) error {
	if m.Push {
		return m.checkDestinationStays(ctx)
	}
	tip, err := m.t.Git.Git().Resolve(ctx, git.Heads+m.t.Target)
	if err != nil {
		return err
	}
	if tip != commit {
		return errTargetMoved
	}
	return nil
}

// commitAndAdvance commits a merge, with the repository's hooks, and moves the target to it. The targets are locked.
func (m *merging) commitAndAdvance(ctx context.Context, p mergePreview) error {
	hooks, err := m.findHooks(ctx, p.Tip)
	if err != nil {
		return err
	}
	defer hooks.Close()
	m.trace("commit tree %.12s", p.merged.Tree)
	commit, err := m.commitIfStillApproved(ctx, p, hooks)
	if ctx.Err() != nil { // an interrupt is the reason for whatever else has failed
		return ctx.Err()
	}
	if err != nil {
		return err
	}
	if m.Push {
		if err := m.foreseeCatchUp(ctx, p, commit); err != nil {
			return err
		}
	}
	built := builtCommit{m: m, preview: p, commit: commit}
	if err := built.recordLanding(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	return delivery{built}.deliver(ctx, hooks)
}

// findHooks returns the hooks of the target, which is at tip. The caller must close them.
func (m *merging) findHooks(ctx context.Context, tip string) (*Hooks, error) {
	checkout, err := targetCheckout(ctx, m.t.Git, m.t.Target)
	if err != nil {
		return nil, err
	}
	return FindHooks(ctx, m.f, m.t, tip, checkout)
}

// commitIfStillApproved makes the commit, and then reads the approval again.
func (m *merging) commitIfStillApproved(ctx context.Context, p mergePreview, hooks *Hooks) (string, error) {
	commit, err := m.commit(ctx, p, hooks)
	if err != nil {
		return "", err
	}
	return commit, m.vetStillApproved(ctx, p.Snapshot)
}

// vetStillApproved reads the approval again, since it may have been revoked during a long check.
func (m *merging) vetStillApproved(ctx context.Context, s *snapshot.Snapshot) error {
	if !m.Approved {
		return nil
	}
	records, err := m.f.Store.Load()
	if err != nil {
		return err
	}
	record := records.Task(m.t.ID)
	if record == nil {
		record = &state.Task{}
	}
	return m.vetApproval(ctx, record.Approved, s)
}

// nothingNew ends a merge that would bring nothing. It returns the snapshot only if the task's work has landed:
// a task that is empty may just have started.
func (m *merging) nothingNew(ctx context.Context, s *snapshot.Snapshot) (*snapshot.Snapshot, error) {
	if m.t.Error != "" {
		m.t.Error = ""
		if err := m.f.Store.UpdateTask(ctx, m.t.ID, func(record *state.Task) { record.Error = "" }); err != nil {
			return nil, err
		}
	}
	neverLanded := !s.HasLanded() && m.t.Merged.IsZero()
	if neverLanded || s.Unmerged(ctx) {
		m.trace("nothing to land, and the task stays")
		return nil, nil
	}
	if s.Reverted(ctx) {
		m.f.Note("%s has landed before, and %s has since taken that back; to land it again, revert the revert", m.t.Ref, m.t.Target)
		return nil, nil
	}
	m.trace("all of it has already landed")
	if m.Push {
		return s, m.finishEarlierPush(ctx)
	}
	return s, nil
}
