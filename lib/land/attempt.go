package land

import (
	"context"
	"errors"
	"fmt"
	"time"

	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/snapshot"
	"fl/lib/state"
	"fl/lib/task"
)

// land tries until the target stays put for long enough. It returns the snapshot, unless the task never had any work.
//
// Merges that run a check take turns at the queue, so that none has to run it twice for another. The lock on the
// targets is held only for the commit, so that a long check holds up nothing else.
func (m *merging) land(ctx context.Context) (*snapshot.Snapshot, error) {
	const attempts = 5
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
	checkout, err := targetCheckout(ctx, m.t.Git, m.t.Target)
	if err != nil {
		return err
	}
	hooks, err := FindHooks(ctx, m.f, m.t, p.Tip, checkout)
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
	if err := hooks.outlast(p.changes); err != nil {
		return err
	}
	if m.Push {
		if err := m.foreseeCatchUp(ctx, p, commit); err != nil {
			return err
		}
	}
	if err := m.deliver(ctx, p.Snapshot, commit, hooks); err != nil {
		return err
	}
	if !m.lagging {
		hooks.afterLanding(ctx, commit)
	}
	m.succeed(p)
	m.result.Commit = &commit
	return nil
}

// commitIfStillApproved makes the commit, and then reads the approval again, since it may have been revoked during a long check.
func (m *merging) commitIfStillApproved(ctx context.Context, p mergePreview, hooks *Hooks) (string, error) {
	commit, err := m.commit(ctx, p, hooks)
	if err != nil {
		return "", err
	}
	if !m.Approved {
		return commit, nil
	}
	records, err := m.f.Store.Load()
	if err != nil {
		return "", err
	}
	record := records.Task(m.t.ID)
	if record == nil {
		record = &state.Task{}
	}
	return commit, m.vetApproval(ctx, record.Approved, p.Snapshot)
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

// deliver gives a commit to the upstream, if the merge is to push, and then to the target.
// All is recorded first, and counts only once one of them holds the commit.
func (m *merging) deliver(interruptible context.Context, s *snapshot.Snapshot, commit string, hooks *Hooks) error {
	t, ctx := m.t, context.WithoutCancel(interruptible)
	landed, err := s.RecordLanding(ctx, commit, t.Lent)
	if err != nil {
		return err
	}
	landing := &state.Landing{Before: s.Tip, After: commit}
	intended := *m.step
	intended.Task.Merged = t.Merged // for Recover to put back
	intended.Landing = landing
	intent := state.Intent{Op: task.OpMerge, Steps: []*state.Step{&intended}}
	if m.Push {
		intent.Op = task.OpPush
	}
	err = task.WithIntent(m.f.Store, intent, func() error {
		if !m.Push {
			return m.advance(ctx, s.Tip, landing, hooks)
		}
		if err := m.publish(interruptible, commit, hooks); err != nil {
			return err
		}
		m.result.Pushed = fleet.NullString(m.destination.Name())
		return m.advance(ctx, m.destination.localTip, landing, hooks)
	})
	if err != nil {
		if m.result.Pushed == "" {
			return err
		}
		m.lagBehind(err)
	}
	if m.stays() {
		_ = s.NoteHandOver(ctx, snapshot.ToTarget, landed) // without it the next merge is only more wary
	}
	event := state.NewEvent(&t.Task, "merge", t.Status.State, fmt.Sprintf("into %s as %.12s", t.Target, commit))
	event.Landing = m.step.Landing
	m.f.Store.Log(event)
	return nil
}

// advance records a landing, and moves the target to it from a tip. If it does not move, only a pushed landing stays on record.
func (m *merging) advance(ctx context.Context, from string, landing *state.Landing, hooks *Hooks) error {
	t := m.t
	m.trace("move %s from %.12s to %.12s", t.Target, from, landing.After)
	lastMerged := t.Merged
	m.step.Task.Merged = lastMerged
	if err := m.saveLanding(ctx, landing, time.Now()); err != nil {
		return err
	}
	err := fastForward(ctx, t.Git, t.Target, from, landing.After, hooks.inCheckout)
	if err == nil || m.Push {
		return err
	}
	rollbackErr := m.saveLanding(ctx, nil, lastMerged)
	return errors.Join(err, rollbackErr)
}

// saveLanding records the step's landing, which may be nil, and when the task was last merged.
func (m *merging) saveLanding(ctx context.Context, landing *state.Landing, merged time.Time) error {
	m.t.Merged = merged
	m.t.Error = ""
	m.step.Landing = landing
	return m.f.Store.Update(ctx, func(records *state.Records) error {
		if record := records.Task(m.t.ID); record != nil {
			record.Merged = merged
			record.Error = ""
		}
		records.PutStep(m.step)
		return nil
	})
}
