package syncing

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"fl/lib/checkpoint"
	"fl/lib/diag"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/land"
	"fl/lib/rebase"
	"fl/lib/snapshot"
	"fl/lib/state"
	"fl/lib/task"
)

// taskSync is the sync of one task.
type taskSync struct {
	f *fleet.Fleet
	t *fleet.Task
	Options
	command  string
	branches *branchCache
	result   Result

	parentWork *snapshot.Snapshot // set if it is to sit on that, and not on its target
}

// plan is a task's sync, worked out in full.
type plan struct {
	rebase.Outcome
	onto   string
	before state.Moment // for an undo
	shift  *shift
}

// run claims the task, so that nothing else merges it or starts its agent, and syncs it.
func (y *taskSync) run(ctx context.Context) error {
	t := y.t
	if t.Worktree == nil || t.Removed {
		_, err := t.Work(ctx) // which says why there is nothing to sync
		return err
	}
	if err := task.CheckUnclaimed(ctx, t); err != nil {
		return err
	}
	unlock, err := state.Lock(ctx, y.f.Store.TaskFile(t.ID, "merge.lock"), time.Second)
	if err != nil {
		return err
	}
	defer unlock()
	release, err := y.f.Store.Claim(t.ID, state.ToSync)
	if err != nil {
		return err
	}
	defer release()
	if err := y.checkAtRest(ctx); err != nil {
		return err
	}
	if err := checkpoint.PinTurn(ctx, y.f, t); err != nil {
		return err
	}
	return y.sync(ctx)
}

// checkAtRest returns an error if the task's files must not be changed now.
func (y *taskSync) checkAtRest(ctx context.Context) error {
	t := y.t
	if err := y.refuseBusy(); err != nil {
		return err
	}
	if err := t.CheckPresent(); err != nil {
		return err
	}
	if checkpoint.IsResolving(t.Worktree) {
		return fault.New(fault.Refused, "%s is in the middle of a conflict that was handed to its agent", t.Ref).
			Hint("put it back as it was, and sync again: fl undo %s", t.Ref)
	}
	if operation := t.Worktree.Operation(); operation != "" {
		return fault.New(fault.Refused, "%s is in the middle of a %s", t.Ref, operation).Hint("finish or abort it in %s", t.Path)
	}
	return t.CheckOwnBranch(ctx)
}

func (y *taskSync) refuseBusy() error {
	y.t.Refresh()
	return y.t.CheckIdle("fl stop")
}

func (y *taskSync) sync(ctx context.Context) error {
	s, err := y.snapshot(ctx)
	if err != nil {
		return err
	}
	span, err := y.spanOf(ctx, s)
	if err != nil {
		return err
	}
	y.result.Onto = span.Name
	job := &rebase.Job{Span: span, Repo: y.t.Git, Head: s.Head, Branch: y.t.Name}
	p, err := y.plan(ctx, s, job)
	if conflict, ok := errors.AsType[*rebase.Conflict](err); ok {
		return y.handleConflict(ctx, s, job, conflict)
	}
	if err != nil {
		return err
	}
	if p.Method != rebase.Current {
		if err := y.carryOut(ctx, s, p); err != nil {
			return err
		}
	}
	y.succeed(p.Outcome)
	return y.leaveSquashedParents(ctx, s)
}

func (y *taskSync) succeed(outcome rebase.Outcome) {
	y.result.Outcome = Outcome(outcome.Method)
	y.result.Commit = fleet.NullString(outcome.Head)
	y.result.Commits = outcome.Commits
	y.result.Dropped = outcome.Dropped
	y.result.Published = outcome.Published
	if y.result.Changed() {
		task.LogEvent(y.f, &y.t.Task, "sync", y.t.Status.State, fmt.Sprintf("with %s as %.12s", y.result.Onto, outcome.Head))
	}
}

func (y *taskSync) snapshot(ctx context.Context) (*snapshot.Snapshot, error) {
	t := y.t
	refs, err := y.branches.of(ctx, t.Git)
	if err != nil {
		return nil, fmt.Errorf("read the branches: %w", err)
	}
	s, err := snapshot.Work{Repo: t.Git, Refs: refs, Worktree: t.Worktree, ID: t.ID, Target: t.Target, Stack: t.Ancestors()}.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := s.Base(ctx); err != nil { // there is no target, or it shares no history
		return nil, err
	}
	if len(s.Unresolved) > 0 {
		return nil, fault.New(fault.Refused, "%s has unresolved conflicts in %s", t.Ref, fault.List(s.Unresolved)).
			Hint("resolve them, and git add them, in %s", t.Path)
	}
	return s, nil
}

// plan changes nothing.
func (y *taskSync) plan(ctx context.Context, s *snapshot.Snapshot, job *rebase.Job) (plan, error) {
	outcome, err := job.Commits(ctx)
	if err != nil || outcome.Method == rebase.Current {
		return plan{Outcome: outcome}, err
	}
	staged, err := s.IndexTree(ctx)
	if err != nil {
		return plan{}, fmt.Errorf("read the index of %s: %w", y.t.Ref, err)
	}
	p := plan{Outcome: outcome, onto: job.Onto, before: state.Moment{Head: s.Head, Index: staged, Tree: s.Tree}}
	p.shift, err = planShift(ctx, s.Worktree, state.Shift{From: cleanAt(s.Head), To: cleanAt(outcome.Head)})
	if err != nil {
		return plan{}, err
	}
	if job.Landed != "" || p.shift.touches(s.Uncommitted()) { // otherwise git leaves the uncommitted work alone
		p.shift, err = planLayeredShift(ctx, s, job, p)
		if err != nil {
			return plan{}, err
		}
	}
	return p, p.shift.vet(ctx, y.t, s)
}

// cleanAt returns the moment of a worktree that has nothing uncommitted.
func cleanAt(head string) state.Moment { return state.Moment{Head: head, Index: head, Tree: head} }

// planLayeredShift merges what is staged, and then what is not, with the moved commits.
func planLayeredShift(ctx context.Context, s *snapshot.Snapshot, job *rebase.Job, p plan) (*shift, error) {
	dropped, err := s.Dropped(ctx, snapshot.ToTarget, job.Landed)
	if err != nil {
		return nil, fmt.Errorf("compare the work with what has landed: %w", err)
	}
	after, err := job.Layers(ctx, p.before, p.Head, dropped)
	if err != nil {
		return nil, err
	}
	return planShift(ctx, s.Worktree, state.Shift{From: p.before, To: after})
}

func (y *taskSync) handleConflict(ctx context.Context, s *snapshot.Snapshot, job *rebase.Job, conflict *rebase.Conflict) error {
	if y.Resolve && y.t.Agent != "" {
		return y.resolve(ctx, s, job)
	}
	if y.Resolve {
		y.f.Note("%s has no agent to hand this back to; give it one with fl resume", y.t.Ref)
	}
	return y.conflictError(s, conflict)
}

// conflictError tells of a conflict. One in files that git does not track is a refusal to overwrite them.
func (y *taskSync) conflictError(s *snapshot.Snapshot, conflict *rebase.Conflict) error {
	untracked := fsutil.NewPathSet(s.Untracked)
	isTracked := func(file string) bool { return !untracked.Covers(file) && !untracked.IsBelow(file) }
	if !s.HasLanded() && !slices.ContainsFunc(conflict.Files, isTracked) {
		return fault.New(fault.Refused, "%s would overwrite untracked files of %s: %s", y.result.Onto, y.t.Ref, fault.List(conflict.Files)).
			Hint("move them, or have its agent merge the two: fl sync --resolve %s", y.t.Ref)
	}
	return y.errConflict(conflict)
}

func (y *taskSync) errConflict(conflict *rebase.Conflict) error {
	err := fault.New(fault.Conflict, "%s conflicts with %s in %w", y.t.Ref, y.result.Onto, conflict)
	if y.Resolve && y.t.Agent != "" {
		return land.ErrUnresolved(y.t, err)
	}
	return err.Hint("nothing has changed; hand it to its agent: fl sync --resolve %s", y.t.Ref)
}

// carryOut changes the worktree, and then the branch. The sync counts once the branch has moved.
func (y *taskSync) carryOut(ctx context.Context, s *snapshot.Snapshot, p plan) error {
	if err := task.Adopt(ctx, y.f, y.t); err != nil {
		return err
	}
	if err := y.noteFooting(ctx, s, p); err != nil {
		return err
	}
	step := task.NewStep(y.command, y.t)
	step.Rewind = &p.before
	step.Sync = &p.shift.Shift
	pin, err := checkpoint.Pin(ctx, s, step)
	if err != nil {
		return err
	}
	if err := y.refuseBusy(); err != nil { // a turn may have begun meanwhile
		return err
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	ctx = context.WithoutCancel(ctx)
	diag.Tracef("sync %s: from %.12s to %.12s", y.t.Ref, s.Head, p.Head)
	began := time.Now()
	return task.WithIntent(y.f.Store, state.Intent{Op: task.OpSync, Steps: []*state.Step{step}}, func() error {
		if err := y.move(ctx, s, p, pin, began); err != nil {
			return err
		}
		if err := y.f.Store.SaveStep(ctx, step); err != nil {
			return task.HalfDone(err)
		}
		return nil
	})
}

// move leaves the task either synced or as it was.
func (y *taskSync) move(ctx context.Context, s *snapshot.Snapshot, p plan, pin string, began time.Time) error {
	err := p.shift.apply(ctx, s)
	if err == nil {
		err = y.moveHead(ctx, s.Head, p.Outcome, pin)
	}
	if err == nil {
		return nil
	}
	if failure := p.shift.takeBackBegun(ctx, began); failure != nil {
		return task.HalfDone(errors.Join(err, failure))
	}
	if errors.Is(err, errChanged) || git.IsLockHeld(err) {
		return fault.New(fault.Refused, "%s was not synced, since %w", y.t.Ref, err).Hint("try again when its files have stopped changing")
	}
	return fault.New(fault.Failed, "%s was not synced: %w", y.t.Ref, err).Hint("fix that, and sync again")
}

// moveHead moves the branch, if it is still at from, and updates other refs together with it.
func (y *taskSync) moveHead(ctx context.Context, from string, to rebase.Outcome, updates ...string) error {
	reason := "fl sync: onto " + y.result.Onto
	if to.Method == rebase.Rebased && to.Commits == 0 {
		reason = "fl: sync to " + y.result.Onto // this form says that the commit was not made here
	}
	return y.t.Worktree.Admin().Hookless().UpdateRefs(ctx, reason, append(updates, "update HEAD "+to.Head+" "+from)...)
}
