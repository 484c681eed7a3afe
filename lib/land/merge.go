package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"fl/lib/config"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/run"
	"fl/lib/snapshot"
	"fl/lib/state"
	"fl/lib/task"
	"fl/lib/trash"
)

// merging is one merge under way.
type merging struct {
	f *fleet.Fleet
	t *fleet.Task
	Options
	settings  config.Config
	command   string
	pretended map[string]string // in a dry run, where each target would be by now
	expected  Expectation
	alone     bool // no other task is in the queue
	step      *state.Step
	result    Result
}

var errTargetMoved = errors.New("the target keeps moving")

func (m *merging) run(ctx context.Context) error {
	if m.t.Removed && m.alone && len(m.Include) > 0 {
		return fault.New(fault.Failed, "%s has been merged and removed", m.t.Ref).Hint("take that back, then merge it again: fl undo %s", m.t.Ref)
	}
	if m.t.Removed || InLanding(m.t.Git) {
		return nil
	}
	if m.t.Worktree == nil {
		_, err := m.t.Work(ctx)
		return err
	}
	if reviewed := m.Approved || len(m.Expect) > 0; reviewed && m.Target != "" && m.Target != m.t.Target {
		return fault.New(fault.Refused, "%s was reviewed for %s, not for %s", m.t.Ref, m.t.Target, m.Target).
			Hint("see what it would bring there: fl merge --dry-run --target %s %s", m.Target, m.t.Ref)
	}
	if m.DryRun {
		return m.pretend(ctx)
	}
	task.AwaitSpawn(ctx, m.t)
	patience := time.Hour
	if m.Committed && m.t.Claim != "" { // its agent may be committing for a merge that waits on it
		patience = 0
	}
	unlock, err := state.Lock(ctx, m.f.Store.TaskFile(m.t.ID, "merge.lock"), patience)
	if err != nil {
		return err
	}
	defer unlock()
	now, err := m.f.Reload(ctx, m.t) // the wait may have been long
	if err != nil || now.Removed {
		return err
	}
	m.t = now
	for _, step := range []func(context.Context) error{m.readSettings, m.quiesce, m.adopt} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	release, err := m.f.Store.Claim(m.t.ID, state.ToMerge)
	if err != nil {
		return err
	}
	defer release()
	m.step = task.NewStep(m.command, m.t)
	landed, err := m.landOrHandBack(ctx)
	if err == nil && landed != nil && !m.stays() {
		m.remove(context.WithoutCancel(ctx), landed)
	}
	return err
}

// stays reports whether the task goes on after it has landed.
func (m *merging) stays() bool { return m.Keep || !m.t.OwnsDir }

func (m *merging) readSettings(ctx context.Context) (err error) {
	if m.settings, err = m.f.Config(ctx, m.t.Git); err != nil {
		return err
	}
	m.NoCheck = m.NoCheck || m.settings.Get(config.Check) == ""
	return m.t.CheckPresent()
}

// adopt gives the task a record, and the target that the user has named, if any.
func (m *merging) adopt(ctx context.Context) error {
	if m.Target == "" || m.Target == m.t.Target {
		return task.Adopt(ctx, m.f, m.t)
	}
	if refs, err := m.t.Branches(); err != nil || refs.Tips[m.Target] == "" {
		return cmp.Or(err, error(fault.New(fault.Failed, "there is no local branch %q to land on", m.Target).Hint("see: git branch")))
	}
	m.result.Target = m.Target
	return task.Edit(ctx, m.f, m.t, func(r *state.Task) { r.Target, r.Approved = m.Target, nil })
}

// quiesce makes sure that no agent is in the middle of the work.
func (m *merging) quiesce(ctx context.Context) error {
	t := m.t
	busy := refuseBusy(t)
	switch {
	case busy == nil, m.Stop && m.DryRun, m.Committed && !m.Stop:
		return nil
	case m.Stop && t.Claim == "":
		_, err := run.Stop(ctx, m.f, t)
		return err
	}
	return busy
}

func (m *merging) remove(ctx context.Context, landed *snapshot.Snapshot) {
	if m.t.Refresh(); m.t.Status.Process.PID != 0 && m.t.Status.State.Busy() {
		m.f.Note("kept %s, which is %s", m.t.Ref, m.t.Status.State)
		return
	}
	err := trash.Remove(ctx, m.f, m.t, trash.Removal{Step: m.step, Landed: landed})
	if m.result.Removed = err == nil; err != nil {
		m.f.Note("kept the task: %v", err)
	}
}

// land tries until the target holds still for long enough. It returns the snapshot, unless the task never had any work.
//
// Merges that run a check take turns at the queue, so that none has to run it twice for another. The lock on the
// targets is held only for the commit, so that a long check holds up nothing else.
func (m *merging) land(ctx context.Context) (landed *snapshot.Snapshot, err error) {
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
	err = errTargetMoved
	for i := 0; i < attempts && errors.Is(err, errTargetMoved); i++ {
		landed, err = m.attempt(ctx)
	}
	return landed, err
}

// plan is a merge that has been worked out in memory.
type plan struct {
	*snapshot.Snapshot
	merged  snapshot.Merged
	changes []snapshot.Change
}

func (m *merging) plan(ctx context.Context) (p plan, err error) {
	work, err := m.t.Work(ctx)
	if err != nil {
		return p, err
	}
	if tip := m.pretended[m.t.GitDir+m.t.Target]; tip != "" {
		work.Refs.Tips[m.t.Target] = tip
	}
	work.Include = m.Include
	take := work.Snapshot
	if m.Committed {
		take = work.Committed
	}
	if p.Snapshot, err = take(ctx); err != nil {
		return p, err
	}
	if err := m.vet(ctx, p.Snapshot); err != nil {
		return p, err
	}
	m.result.Held = p.Held()
	if p.merged, err = p.Merge(ctx); err != nil {
		return p, err
	}
	if p.merged.Empty {
		return p, m.vetIncluded(p)
	}
	if err := m.vetTurn(ctx, p.Snapshot); err != nil {
		return p, err
	}
	if len(p.merged.Conflicts) > 0 {
		m.result.Files = p.merged.Conflicts
		return p, conflictError(m.t, p.merged.Conflicts)
	}
	d := snapshot.Diff{Work: work, From: p.Tip, To: p.merged.Tree}
	var group errgroup.Group
	group.Go(func() error { return m.refuseMarkers(ctx, d) })
	p.changes, err = d.Changes(ctx)
	if markers := group.Wait(); markers != nil || err != nil {
		return p, cmp.Or(markers, err)
	}
	if err := m.vetIncluded(p); err != nil {
		return p, err
	}
	return p, m.vetDropped(ctx, p)
}

// vetIncluded is CheckIncluded for a task that is alone. In a queue, a path may be meant for another.
func (m *merging) vetIncluded(p plan) error {
	if !m.alone {
		return nil
	}
	return CheckIncluded(m.t, p.Snapshot, snapshot.Paths(p.changes))
}

// succeed fills in the result of a plan that has landed, or would.
func (m *merging) succeed(p plan) {
	m.result.Outcome, m.result.Uncommitted, m.result.Files = Merged, p.Uncommitted(), nil
	for _, change := range p.changes {
		if m.result.Files = append(m.result.Files, change.Path); p.HasLanded() && change.Status != "A" {
			m.result.Again = append(m.result.Again, change.Path)
		}
	}
}

// pretend is a dry run. It changes no branch, file or record, and runs no check or hook.
func (m *merging) pretend(ctx context.Context) error {
	m.t.Target = cmp.Or(m.Target, m.t.Target)
	m.result.Target = m.t.Target
	if err := m.t.CheckPresent(); err != nil {
		return err
	}
	if err := m.quiesce(ctx); err != nil {
		return err
	}
	p, err := m.plan(ctx)
	if err != nil || p.merged.Empty {
		return err
	}
	if err := foreseeOverlap(ctx, m.t, p.changes); err != nil {
		return err
	}
	m.succeed(p)
	m.pretended[m.t.GitDir+m.t.Target], err = p.AsLanded(ctx, p.merged.Tree, m.t.Lent)
	return err
}

// attempt lands the work on the target as it is now.
func (m *merging) attempt(ctx context.Context) (*snapshot.Snapshot, error) {
	m.result.Files = []string{}
	p, err := m.plan(ctx)
	if err != nil {
		return nil, err
	} else if p.merged.Empty {
		return m.nothingNew(ctx, p.Snapshot)
	}
	if !m.NoCheck {
		if _, err := check(ctx, m.f, m.t, m.settings, p.Snapshot, p.merged.Tree); err != nil {
			return nil, err
		}
		unlock, err := LockTargets(ctx, m.f, m.t.Git)
		if err != nil {
			return nil, err
		}
		defer unlock()
		if tip, err := m.t.Git.Git().Resolve(ctx, git.Heads+m.t.Target); err != nil || tip != p.Tip {
			return nil, cmp.Or(err, errTargetMoved)
		}
	}
	checkout, err := targetCheckout(ctx, m.t.Git, m.t.Target)
	if err != nil {
		return nil, err
	}
	hooks, err := FindHooks(ctx, m.f, m.t, p.Tip, checkout)
	if err != nil {
		return nil, err
	}
	defer hooks.Close()
	commit, err := m.commit(ctx, p, hooks)
	if err == nil && m.Approved { // it may have been revoked during a long check
		var records *state.Records
		if records, err = m.f.Store.Load(); err == nil {
			err = m.vetApproval(ctx, cmp.Or(records.Task(m.t.ID), &state.Task{}).Approved, p.Snapshot)
		}
	}
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	if err := hooks.outlast(p.changes); err != nil {
		return nil, err
	}
	if err := m.advance(context.WithoutCancel(ctx), p.Snapshot, commit, hooks); err != nil {
		return nil, err
	}
	hooks.afterLanding(ctx, commit)
	m.succeed(p)
	m.result.Commit = &commit
	return p.Snapshot, nil
}

// nothingNew ends a merge that would bring nothing. Only a task whose work has landed is done with: one that is empty
// may just have started.
func (m *merging) nothingNew(ctx context.Context, s *snapshot.Snapshot) (*snapshot.Snapshot, error) {
	if m.t.Error != "" {
		m.t.Error = ""
		if err := m.f.Store.UpdateTask(ctx, m.t.ID, func(r *state.Task) { r.Error = "" }); err != nil {
			return nil, err
		}
	}
	if !s.HasLanded() && m.t.Merged.IsZero() || s.Unmerged(ctx) {
		return nil, nil
	}
	if s.Reverted(ctx) {
		m.f.Note("%s has landed before, and %s has since taken that back; to land it again, revert the revert", m.t.Ref, m.t.Target)
		return nil, nil
	}
	return s, nil
}

// advance moves the target to commit. All is recorded first, and counts only once the target holds the commit.
func (m *merging) advance(ctx context.Context, s *snapshot.Snapshot, commit string, hooks *Hooks) error {
	t := m.t
	landed, err := s.RecordLanding(ctx, commit, t.Lent)
	if err != nil {
		return err
	}
	record := func(landing *state.Landing, merged time.Time) error {
		t.Merged, t.Error, m.step.Landing = merged, "", landing
		return m.f.Store.Update(ctx, func(records *state.Records) error {
			if r := records.Task(t.ID); r != nil {
				r.Merged, r.Error = merged, ""
			}
			records.PutStep(m.step)
			return nil
		})
	}
	before := t.Merged
	m.step.Landing, m.step.Task.Merged = &state.Landing{Before: s.Tip, After: commit}, before
	if err := withMergeIntent(m.f.Store, m.step, func() error {
		if err := record(m.step.Landing, time.Now()); err != nil {
			return err
		}
		if err := fastForward(ctx, t.Git, t.Target, s.Tip, commit, hooks.inCheckout); err != nil {
			return errors.Join(err, record(nil, before))
		}
		return nil
	}); err != nil {
		return err
	}
	if m.stays() {
		_ = s.NoteHandOver(ctx, snapshot.ToTarget, landed) // without it the next merge is only more wary
	}
	m.f.Store.Log(state.NewEvent(&t.Task, "merge", t.Status.State, fmt.Sprintf("into %s as %.12s", t.Target, commit)))
	return nil
}
