// Package land brings a task's work into its target.
//
// A merge is built off to the side, from pinned commits, and the target only ever fast-forwards to it.
// Until that one step nothing has changed, and after it the target holds all of the work.
package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/review"
	"fl/lib/state"
	"fl/lib/task"
)

// Options says how to merge.
type Options struct {
	Keep     bool // the task stays
	Stop     bool // a busy agent is stopped first
	NoVerify bool // the pre-commit and commit-msg hooks are skipped
	Message  string
	Target   string // the tasks' new target, if it is to change
}

// Outcome is how a merge ended.
type Outcome string

// The outcomes.
const (
	Merged     Outcome = "merged"
	Empty      Outcome = "empty"
	Conflicted Outcome = "conflict"
	Refused    Outcome = "refused"
	Errored    Outcome = "error"
)

// Result is what became of one task.
type Result struct {
	Name    string   `json:"name"`
	Outcome Outcome  `json:"result"`
	Commit  *string  `json:"commit"`
	Files   []string `json:"files"` // that landed, or that conflict

	Target      string   `json:"-"`
	Uncommitted []string `json:"-"` // the files among them that the task had not committed
	Again       []string `json:"-"` // in a task's second merge, the files that it changes or deletes
	Removed     bool     `json:"-"`
	Err         error    `json:"-"`
}

// Queue merges tasks in turn, and tells report of each. One that fails does not stop the rest.
// A single undo reverses them all.
func Queue(ctx context.Context, f *fleet.Fleet, tasks []*fleet.Task, options Options, report func(Result)) {
	command := state.NewID()
	for _, t := range tasks {
		if ctx.Err() != nil {
			return
		}
		m := &merging{f: f, t: t, Options: options, command: command}
		m.result = Result{Name: t.Ref, Target: t.Target, Outcome: Empty, Files: []string{}}
		if err := m.run(ctx); err != nil {
			m.fail(ctx, err)
		}
		report(m.result)
	}
}

// merging is one merge under way.
type merging struct {
	f *fleet.Fleet
	t *fleet.Task
	Options
	command string
	step    *state.Step
	result  Result
}

var errTargetMoved = errors.New("the target keeps moving")

func (m *merging) run(ctx context.Context) error {
	if m.t.Removed || task.InLanding(m.t.Git) {
		return nil
	}
	if m.t.Worktree == nil {
		_, err := m.t.Work(ctx)
		return err
	}
	unlock, err := task.LockTargets(ctx, m.f, m.t.Git)
	if err != nil {
		return err
	}
	defer unlock()
	now, err := m.f.Reload(ctx, m.t) // the wait may have been long
	if err != nil || now.Removed {
		return err
	}
	m.t = now
	if err := m.quiesce(ctx); err != nil {
		return err
	}
	if err := m.t.Present(); err != nil {
		return err
	}
	if err := task.Adopt(ctx, m.f, m.t); err != nil {
		return err
	}
	if err := m.retarget(ctx); err != nil {
		return err
	}
	release, err := m.f.Store.Claim(m.t.ID, state.ToMerge)
	if err != nil {
		return err
	}
	defer release()

	const attempts = 5
	var landed *review.Snapshot
	m.step, err = task.NewStep(m.command, m.t), errTargetMoved
	for i := 0; i < attempts && errors.Is(err, errTargetMoved); i++ {
		landed, err = m.attempt(ctx)
	}
	if err != nil || landed == nil || m.Keep || !m.t.OwnsDir {
		return err
	}
	if m.t.Refresh(); m.t.Status.Held && m.t.Status.State.Busy() {
		m.f.Note("kept %s, which has started another turn", m.t.Ref)
		return nil
	}
	err = task.Remove(context.WithoutCancel(ctx), m.f, m.t, task.Removal{Step: m.step, Landed: landed})
	if m.result.Removed = err == nil; err != nil {
		m.f.Note("kept the task: %v", err)
	}
	return nil
}

// retarget gives the task the target that the user has named, if any.
func (m *merging) retarget(ctx context.Context) error {
	if m.Target == "" || m.Target == m.t.Target {
		return nil
	}
	if refs, err := m.t.Branches(); err != nil || refs.Tips[m.Target] == "" {
		return cmp.Or(err, error(fault.New(fault.Failed, "there is no local branch %q to land on", m.Target).Hint("see: git branch")))
	}
	m.result.Target = m.Target
	return task.Edit(ctx, m.f, m.t, func(r *state.Task) { r.Target = m.Target })
}

// quiesce makes sure that no agent is in the middle of the work.
func (m *merging) quiesce(ctx context.Context) error {
	t := m.t
	doing := string(t.Status.State)
	if !t.Status.State.Busy() {
		if doing = "running a subagent"; t.Status.Subagents == 0 {
			return nil
		}
	}
	if m.Stop && t.Claim == "" {
		_, err := task.Stop(ctx, m.f, t)
		return err
	}
	return fault.New(fault.Refused, "%s is %s", t.Ref, doing).Hint("fl wait %[1]s; or stop it first: fl merge --stop %[1]s", t.Ref)
}

// attempt lands the work on the target as it is now. It returns the snapshot, unless the task never had any work.
func (m *merging) attempt(ctx context.Context) (*review.Snapshot, error) {
	s, err := m.t.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	if err := m.vet(ctx, s); err != nil {
		return nil, err
	}
	merged, err := s.Merge(ctx)
	switch {
	case err != nil:
		return nil, err
	case len(merged.Conflicts) > 0:
		m.result.Files = merged.Conflicts
		return nil, fault.New(fault.Conflict, "%s conflicts with %s in %s", m.t.Ref, m.t.Target, fault.List(merged.Conflicts)).
			Hint("have its agent commit, run git merge %s and resolve them; then: fl merge %s", m.t.Target, m.t.Ref)
	case merged.Empty:
		return m.nothingNew(ctx, s)
	}
	changes, err := review.Diff{Work: s.Work, From: s.Tip, To: merged.Tree}.Changes(ctx)
	if err != nil {
		return nil, err
	}
	checkout, err := task.TargetCheckout(ctx, m.t.Git, m.t.Target)
	if err != nil {
		return nil, err
	}
	hooks, err := findHooks(ctx, m.t.Git, s.Tip, checkout)
	defer hooks.cleanUp()
	if err != nil {
		return nil, err
	}
	commit, err := m.commit(ctx, s, merged.Tree, changes, hooks)
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	if err := m.advance(context.WithoutCancel(ctx), s, commit); err != nil {
		return nil, err
	}
	hooks.afterCommit(ctx)
	m.result.Outcome, m.result.Commit, m.result.Uncommitted = Merged, &commit, s.Uncommitted()
	for _, change := range changes {
		if m.result.Files = append(m.result.Files, change.Path); s.HasLanded() && change.Status != "A" {
			m.result.Again = append(m.result.Again, change.Path)
		}
	}
	return s, nil
}

// nothingNew ends a merge that would bring nothing. Only a task whose work has landed is done with: one that is empty
// may just have started.
func (m *merging) nothingNew(ctx context.Context, s *review.Snapshot) (*review.Snapshot, error) {
	if m.t.Error != "" {
		m.t.Error = ""
		if err := m.f.Store.UpdateTask(ctx, m.t.ID, func(r *state.Task) { r.Error = "" }); err != nil {
			return nil, err
		}
	}
	if !s.HasLanded() || s.Unmerged(ctx) {
		return nil, nil
	}
	if s.Reverted(ctx) {
		m.f.Note("%s has landed before, and %s has since taken that back; to land it again, revert the revert", m.t.Ref, m.t.Target)
		return nil, nil
	}
	return s, nil
}

// advance moves the target to commit. All is recorded first, and counts only once the target holds the commit.
func (m *merging) advance(ctx context.Context, s *review.Snapshot, commit string) error {
	t := m.t
	if err := s.RecordLanding(ctx, commit, t.Lent); err != nil {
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
	if err := record(&state.Landing{Before: s.Tip, After: commit}, time.Now()); err != nil {
		return err
	}
	if err := fastForward(ctx, t.Git, t.Target, s.Tip, commit); err != nil {
		return errors.Join(err, record(nil, before))
	}
	m.f.Store.Log(state.NewEvent(&t.Task, "merge", t.Status.State, fmt.Sprintf("into %s as %.12s", t.Target, commit)))
	return nil
}

// fail records why a merge did not happen. A refusal is only for now, and leaves no mark.
func (m *merging) fail(ctx context.Context, err error) {
	m.result.Err, m.result.Outcome = err, Errored
	switch fault.CodeOf(err) {
	case fault.Refused, fault.Cancelled:
		m.result.Outcome = Refused
		return
	case fault.Conflict:
		m.result.Outcome = Conflicted
	}
	if m.step == nil {
		return
	}
	m.f.Store.Log(state.NewEvent(&m.t.Task, "merge-failed", m.t.Status.State, err.Error()))
	const most = 2000
	reason := fmt.Sprintf("%.*s", most, err)
	if err := m.f.Store.UpdateTask(context.WithoutCancel(ctx), m.t.ID, func(r *state.Task) { r.Error = reason }); err != nil {
		m.f.Note("cannot record the failure: %v", err)
	}
}
