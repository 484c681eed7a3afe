package land

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/state"
	"fl/lib/task"
)

// A batch builds a commit for each of its tasks, and checks only the last. The target then gains them in one move, so
// it never rests on a commit in between. Whatever a batch cannot decide goes to a merge of that one task, once the batch's locks are free.

// batch is the merges that share their checks. They have one target, and are confined alike.
type batch struct {
	q       *queue
	members []*merging
	checks  map[string]treeCheck // by tree; they outlast a move of the target
	endings map[string]ending    // by task, for those that have not landed
}

// ending is what is to become of a task that a batch has not landed. With no error, it is merged on its own.
type ending struct {
	m   *merging
	err error
}

// mergeTogether merges tasks with as few checks as it can.
func (q *queue) mergeTogether(ctx context.Context, tasks []*fleet.Task) {
	if len(tasks) == 1 {
		q.mergeOne(ctx, tasks[0])
		return
	}
	if ctx.Err() != nil {
		return
	}
	b := &batch{q: q, checks: map[string]treeCheck{}, endings: map[string]ending{}}
	b.run(ctx, tasks)
	var later []*fleet.Task
	for _, t := range tasks {
		end, left := b.endings[t.ID]
		switch {
		case !left:
		case errors.Is(end.err, errHooksChanged):
			later = append(later, t)
		case q.isWorthAnotherTry(end):
			q.mergeOne(ctx, t)
		default:
			q.finish(ctx, end.m, end.err)
		}
	}
	if len(later) > 0 {
		q.mergeTogether(ctx, later)
	}
}

// isWorthAnotherTry reports whether a merge of the task alone may end otherwise, or hand it back to its agent.
func (q *queue) isWorthAnotherTry(end ending) bool {
	if end.err == nil {
		return true
	}
	if !q.options.Resolve || errors.Is(end.err, errTargetFails) {
		return false
	}
	code := fault.CodeOf(end.err)
	return code == fault.Conflict || code == fault.CheckFailed || end.m.t.Parent != nil
}

// run locks and claims the tasks, and lands and removes those that pass.
func (b *batch) run(ctx context.Context, tasks []*fleet.Task) {
	for _, t := range tasks {
		b.members = append(b.members, b.q.newMerging(t))
	}
	b.filter(ctx, func(m *merging) (bool, error) { return m.admit(ctx) })
	release := b.lockMembers(ctx)
	defer release()
	landed, err := b.land(ctx)
	if err != nil {
		b.giveUp(ctx, err)
	}
	for _, built := range landed {
		if !built.m.stays() {
			built.m.removeAfterBatch(context.WithoutCancel(ctx), built.preview)
		}
		b.q.finish(ctx, built.m, nil)
	}
}

// filter does a step for each member, and finishes those that are not to proceed.
func (b *batch) filter(ctx context.Context, step func(*merging) (proceed bool, err error)) {
	var staying []*merging
	for _, m := range b.members {
		m.earlier = b.q.finished
		if proceed, err := step(m); proceed {
			staying = append(staying, m)
		} else {
			b.q.finish(ctx, m, err)
		}
	}
	b.members = staying
}

// lockMembers locks, prepares and claims each task. The locks are taken by id, so that two queues never wait for each other.
func (b *batch) lockMembers(ctx context.Context) (release func()) {
	var releases []func()
	failures := map[*merging]error{}
	byID := slices.SortedFunc(slices.Values(b.members), func(x, y *merging) int { return cmp.Compare(x.t.ID, y.t.ID) })
	for _, m := range byID {
		unlock, err := m.lockTask(ctx)
		if err != nil {
			failures[m] = err
			continue
		}
		releases = append(releases, unlock)
	}
	b.filter(ctx, func(m *merging) (bool, error) {
		if err := cmp.Or(failures[m], m.refuseAfterFailedParent()); err != nil {
			return false, err
		}
		return m.reloadAndPrepare(ctx)
	})
	b.filter(ctx, func(m *merging) (bool, error) {
		unclaim, err := m.f.Store.Claim(m.t.ID, state.ToMerge)
		releases = append(releases, unclaim)
		m.step = task.NewStep(m.command, m.t)
		return err == nil, err
	})
	return func() {
		for _, release := range slices.Backward(releases) {
			release()
		}
	}
}

// land tries until the target stays put for long enough, and returns what has landed.
func (b *batch) land(ctx context.Context) (delivery, error) {
	if len(b.members) < 2 || !b.isStillAlike() {
		return nil, errUndecided
	}
	unlock, err := lockQueue(ctx, b.q.f, b.members[0].t.Git)
	if err != nil {
		return nil, err
	}
	defer unlock()
	for _, m := range slices.Clone(b.members) {
		if err := m.conclude(ctx); err != nil {
			b.drop(m.t, ending{m: m, err: err})
		}
	}
	for attempt := 1; len(b.members) > 0; {
		landed, err := b.attempt(ctx)
		switch {
		case errors.Is(err, errRevoked):
		case errors.Is(err, errTargetMoved) && attempt < attempts:
			attempt++
		default:
			return landed, err
		}
	}
	return nil, nil
}

// isStillAlike reports whether the members can share a check, now that they have been read again under their locks.
func (b *batch) isStillAlike() bool {
	first := b.members[0].t
	return !slices.ContainsFunc(b.members, func(m *merging) bool {
		return m.NoCheck || m.t.Target != first.Target || !confinedAlike(m.t, first)
	})
}

var (
	errUndecided = errors.New("the tasks must be merged one by one")
	errRevoked   = errors.New("an approval has been revoked")
)

// drop takes a task out of the batch, and leaves those that are stacked on it to be merged on their own.
func (b *batch) drop(t *fleet.Task, end ending) {
	b.members = slices.DeleteFunc(b.members, func(m *merging) bool {
		leaves := m.t.ID == t.ID || m.t.IsStackedOn(t)
		if leaves {
			b.endings[m.t.ID] = ending{m: m}
		}
		return leaves
	})
	b.endings[t.ID] = end
}

// giveUp ends the merges of a batch that has landed nothing.
func (b *batch) giveUp(ctx context.Context, err error) {
	for i, m := range b.members {
		end := ending{m: m, err: err}
		switch {
		case ctx.Err() != nil && i == 0: // an interrupt is told of once
			end.err = ctx.Err()
		case ctx.Err() != nil, errors.Is(err, errUndecided):
			m.trace("left its batch: %v", err)
			end.err = nil
		}
		b.endings[m.t.ID] = end
	}
}

// attempt lands those that pass on the target as it is now.
func (b *batch) attempt(ctx context.Context) (delivery, error) {
	c, err := b.start(ctx)
	if err != nil {
		return nil, errors.Join(errUndecided, err)
	}
	defer c.forgetTried(ctx, b.members[0])
	passing, verdicts, err := b.search(ctx, c)
	if err != nil {
		return nil, errors.Join(errUndecided, err)
	}
	landed := passing.commits()
	if len(landed) > 0 {
		if err := b.deliver(ctx, c, passing); err != nil {
			return nil, err
		}
	}
	for _, v := range verdicts {
		b.endings[v.m.t.ID] = v.ending
		if v.checked != nil {
			v.checked.recordCheck(ctx, v.check)
		}
	}
	for _, built := range landed {
		built.recordCheck(ctx, b.checks[passing.tree])
	}
	return landed, nil
}

// start finds the commit that the batch is to be built on.
func (b *batch) start(ctx context.Context) (*chains, error) {
	first := b.members[0]
	if err := first.aim(ctx); err != nil {
		return nil, err
	}
	for _, m := range b.members {
		m.destination = first.destination
	}
	base := git.Heads + first.t.Target
	if first.Push {
		base = first.destination.Tip
	}
	found, err := first.t.Git.Git().Lines(ctx, "rev-parse", base+"^{commit}", base+"^{tree}")
	if err != nil {
		return nil, err
	}
	return newChains(found[0], found[1]), nil
}

// deliver moves the target to the end of a chain that has passed.
func (b *batch) deliver(ctx context.Context, c *chains, passing *link) error {
	d := passing.commits()
	last := d.last().m
	unlock, err := last.lockToMove(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if err := last.checkTargetIsAt(ctx, c.root.tip); err != nil {
		return err
	}
	for _, built := range d {
		if err := built.m.vetStillApproved(ctx, built.preview.Snapshot); err != nil {
			b.drop(built.m.t, ending{m: built.m, err: err})
			return errRevoked
		}
		built.m.step = task.NewStep(built.m.command, built.m.t) // an undo goes by the steps' times
		last.companions = append(last.companions, built.m.t)
	}
	b.markUnchecked(c, passing)
	hooks, err := last.findHooks(ctx, c.root.tip)
	if err != nil {
		return err
	}
	defer hooks.Close()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	c.keep(d)
	err = d.deliver(ctx, hooks)
	pushFailed := err != nil && last.Push && !errors.Is(err, errTargetMoved)
	if pushFailed && ctx.Err() == nil { // a hook or the remote may object to just one
		last.f.Note("the push of the batch failed, so its tasks go one by one: %s", firstLine(err.Error()))
		return errors.Join(errUndecided, err)
	}
	return err
}

// markUnchecked notes the steps whose undo would leave the target inside the batch, on a commit that has not passed.
func (b *batch) markUnchecked(c *chains, passing *link) {
	for _, l := range passing.links() {
		if l.commit != "" && l.previous.tip != c.root.tip {
			l.m.step.OnUnchecked = !b.hasPassed(l.previous.tree)
		}
	}
}

// removeAfterBatch removes a task that has landed, whose parent may have been removed since the task was read.
func (m *merging) removeAfterBatch(ctx context.Context, p mergePreview) {
	if m.t.Parent != nil {
		now, err := m.f.Reload(ctx, m.t)
		if err != nil {
			m.f.Note("kept the task: %v", err)
			return
		}
		now.Claim = m.t.Claim // the claim is this merge's own
		m.t = now
	}
	m.remove(ctx, p.Snapshot)
}
