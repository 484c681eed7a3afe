package land

import (
	"context"
	"errors"
	"time"

	"fl/lib/config"
	"fl/lib/diag"
	"fl/lib/fault"
	"fl/lib/fleet"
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
	settings   config.Config
	command    string
	dryRunTips map[string]string // in a dry run, where each target would be by now
	usersFiles usersFiles
	expected   Expectation
	alone      bool     // no other task is in the queue
	earlier    []queued // the tasks before it in the queue
	described  string   // the message that the agent wrote, if it was asked to
	step       *state.Step
	result     Result

	tip        string        // in a batch, the commit that it is built on
	companions []*fleet.Task // in a batch, the tasks whose commits its push carries too

	namedTarget string       // Target as the user gave it, which may be a remote's branch
	destination *destination // set if the merge is to push
	lagging     bool         // the upstream has the merge, and the target could not follow
}

var errTargetMoved = errors.New("the target keeps moving")

// trace tells of a stage of the merge.
func (m *merging) trace(format string, args ...any) {
	diag.Tracef("merge %s: "+format, append([]any{m.t.Ref}, args...)...)
}

// run is the whole merge of one task: it locks the task, lands its work and removes it.
func (m *merging) run(ctx context.Context) error {
	if proceed, err := m.admit(ctx); !proceed {
		return err
	}
	unlock, err := m.lockTask(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if proceed, err := m.reloadAndPrepare(ctx); !proceed {
		return err
	}
	return m.landAndRemove(ctx)
}

// admit does all that needs no lock, which is the whole of a dry run, and reports whether there is more to do.
func (m *merging) admit(ctx context.Context) (proceed bool, err error) {
	if m.t.Removed && m.alone && len(m.Include) > 0 {
		return false, fault.New(fault.Failed, "%s has been merged and removed", m.t.Ref).
			Hint("take that back, then merge it again: fl undo %s", m.t.Ref)
	}
	if m.t.Removed || inOwnHook(m.t.Git) {
		m.trace("skipped, since it has been removed or this is a hook of a merge")
		return false, nil
	}
	if m.t.Worktree == nil {
		_, err := m.t.Work(ctx) // which says why there is nothing to merge
		return false, err
	}
	m.namedTarget = m.Target
	m.Target = m.t.Git.LocalBranch(ctx, m.Target)
	if err := m.refuseAfterFailedParent(); err != nil {
		return false, err
	}
	if err := m.refuseOtherTarget(); err != nil {
		return false, err
	}
	if m.DryRun {
		return false, m.dryRun(ctx)
	}
	err = m.describe(ctx)
	return err == nil, err
}

// reloadAndPrepare reads the task again, since the wait for its lock may have been long, and reports whether it is ready to land.
func (m *merging) reloadAndPrepare(ctx context.Context) (proceed bool, err error) {
	now, err := m.f.Reload(ctx, m.t)
	if err != nil {
		return false, err
	}
	if now.Removed {
		m.trace("skipped, since it was removed meanwhile")
		return false, nil
	}
	m.t = now
	err = m.prepare(ctx)
	return err == nil, err
}

// refuseOtherTarget keeps work that was reviewed for one target from landing on another.
func (m *merging) refuseOtherTarget() error {
	reviewed := m.Approved || len(m.Expect) > 0
	if !reviewed || !m.changesTarget() {
		return nil
	}
	return fault.New(fault.Refused, "%s was reviewed for %s, not for %s", m.t.Ref, m.t.Target, m.Target).
		Hint("see what it would bring there: fl merge --dry-run --target %s %s", m.Target, m.t.Ref)
}

func (m *merging) changesTarget() bool { return m.Target != "" && m.Target != m.t.Target }

// lockTask makes the merges of one task take turns.
func (m *merging) lockTask(ctx context.Context) (unlock func(), err error) {
	task.AwaitSpawn(ctx, m.t)
	patience := time.Hour
	if m.Committed && m.t.Claim != "" { // its agent may be committing for a merge that waits on it
		patience = 0
	}
	return state.Lock(ctx, m.f.Store.TaskFile(m.t.ID, "merge.lock"), patience)
}

// prepare reads the settings, and sees to it that the task is there, at rest and on record.
func (m *merging) prepare(ctx context.Context) error {
	settings, err := m.f.Config(ctx, m.t.Git)
	if err != nil {
		return err
	}
	m.settings = settings
	if settings.Get(config.Check) == "" {
		m.NoCheck = true
	}
	if err := m.t.CheckPresent(); err != nil {
		return err
	}
	if err := m.quiesce(ctx); err != nil {
		return err
	}
	return m.adopt(ctx)
}

// quiesce makes sure that no agent is in the middle of the work.
func (m *merging) quiesce(ctx context.Context) error {
	busy := refuseBusy(m.t)
	switch {
	case busy == nil:
		return nil
	case m.Stop && m.DryRun:
		return nil
	case m.Committed && !m.Stop:
		return nil
	case m.Stop && m.t.Claim == "":
		m.trace("stop its agent")
		_, err := run.Stop(ctx, m.f, m.t)
		return err
	}
	return busy
}

// adopt gives the task a record, and the target that the user has named, if any.
func (m *merging) adopt(ctx context.Context) error {
	if _, err := m.t.Git.EnsureLocalBranch(ctx, m.namedTarget); err != nil {
		return err
	}
	if !m.changesTarget() {
		return task.Adopt(ctx, m.f, m.t)
	}
	refs, err := m.t.Git.Refs(ctx)
	if err != nil {
		return err
	}
	if refs.Tips[m.Target] == "" {
		return fault.New(fault.Failed, "there is no local branch %q to land on", m.Target).Hint("see: git branch")
	}
	m.result.Target = m.Target
	return task.Edit(ctx, m.f, m.t, func(record *state.Task) {
		record.Target = m.Target
		record.Approved = nil
	})
}

// landAndRemove claims the task for as long as it takes to land it and, unless it stays, to remove it.
func (m *merging) landAndRemove(ctx context.Context) error {
	release, err := m.f.Store.Claim(m.t.ID, state.ToMerge)
	if err != nil {
		return err
	}
	defer release()
	m.step = task.NewStep(m.command, m.t)
	landed, err := m.landOrHandBack(ctx)
	if err != nil {
		return err
	}
	if landed != nil && !m.stays() {
		m.remove(context.WithoutCancel(ctx), landed)
	}
	return nil
}

// stays reports whether the task goes on after it has landed.
func (m *merging) stays() bool { return m.Keep || m.lagging || !m.t.OwnsDir }

// remove removes the task, unless it has gone back to work. The merge stands either way.
func (m *merging) remove(ctx context.Context, landed *snapshot.Snapshot) {
	m.t.Refresh()
	if m.t.Status.Process.PID != 0 && m.t.Status.State.Busy() {
		m.f.Note("kept %s, which is %s", m.t.Ref, m.t.Status.State)
		return
	}
	m.trace("remove the task")
	if err := trash.Remove(ctx, m.f, m.t, trash.Removal{Step: m.step, Landed: landed}); err != nil {
		m.f.Note("kept the task: %v", err)
		return
	}
	m.result.Removed = true
}
