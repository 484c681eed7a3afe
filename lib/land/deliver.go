package land

import (
	"context"
	"errors"
	"fmt"
	"time"

	"fl/lib/fleet"
	"fl/lib/snapshot"
	"fl/lib/state"
	"fl/lib/task"
)

// builtCommit is a task's commit, which no branch has yet.
type builtCommit struct {
	m       *merging
	preview mergePreview
	commit  string
	landed  string // the commit that stands for the work, once its landing is recorded
}

// recordLanding notes what the work is to become. That counts only where the commit is held.
func (b *builtCommit) recordLanding(ctx context.Context) (err error) {
	b.landed, err = b.preview.RecordLanding(ctx, b.commit, b.m.t.Lent)
	return err
}

func (b *builtCommit) landing() *state.Landing {
	return &state.Landing{Before: b.preview.Tip, After: b.commit}
}

// delivery is commits, each on top of the one before, that the target gains in a single move.
type delivery []builtCommit

func (d delivery) last() builtCommit { return d[len(d)-1] }

// deliver lands the commits, runs the hooks that follow, and fills in the results. The targets are locked.
func (d delivery) deliver(ctx context.Context, hooks *Hooks) error {
	var changes []snapshot.Change
	for _, b := range d {
		changes = append(changes, b.preview.changes...)
	}
	if err := hooks.outlast(changes); err != nil {
		return err
	}
	err := task.WithIntent(d.last().m.f.Store, d.intent(), func() error { return d.publishAndAdvance(ctx, hooks) })
	if err != nil && d.last().m.result.Pushed == "" {
		return err
	}
	for _, b := range d {
		if err != nil {
			b.m.lagBehind(err)
		}
		b.announce(context.WithoutCancel(ctx))
	}
	if err == nil {
		hooks.afterLanding(ctx, d.last().commit)
	}
	return nil
}

// intent returns the steps as they are before their landings are recorded, for Recover to put back.
func (d delivery) intent() state.Intent {
	intent := state.Intent{Op: task.OpMerge}
	if d.last().m.Push {
		intent.Op = task.OpPush
	}
	for _, b := range d {
		b.m.step.Task.Merged = b.m.t.Merged
		intended := *b.m.step
		intended.Landing = b.landing()
		intent.Steps = append(intent.Steps, &intended)
	}
	return intent
}

// publishAndAdvance gives the commits to the upstream, if the merge is to push, and then to the target.
func (d delivery) publishAndAdvance(interruptible context.Context, hooks *Hooks) error {
	ctx, m := context.WithoutCancel(interruptible), d.last().m
	if !m.Push {
		return d.advance(ctx, d[0].preview.Tip, hooks)
	}
	if err := m.publish(interruptible, d.last().commit, hooks); err != nil {
		return err
	}
	for _, b := range d {
		b.m.result.Pushed = fleet.NullString(m.destination.Name())
	}
	return d.advance(ctx, m.destination.localTip, hooks)
}

// advance records the landings, and moves the target to the last from a tip. If it does not move, only pushed landings stay on record.
func (d delivery) advance(ctx context.Context, from string, hooks *Hooks) error {
	m, to := d.last().m, d.last().commit
	m.trace("move %s from %.12s to %.12s", m.t.Target, from, to)
	var merges []*merging
	for _, b := range d {
		b.m.t.Merged = time.Now()
		b.m.step.Landing = b.landing()
		merges = append(merges, b.m)
	}
	if err := saveLandings(ctx, merges...); err != nil {
		return err
	}
	err := fastForward(ctx, m.t.Git, m.t.Target, from, to, hooks.inCheckout)
	if err == nil || m.Push {
		return err
	}
	for _, b := range d {
		b.m.t.Merged = b.m.step.Task.Merged
		b.m.step.Landing = nil
	}
	rollbackErr := saveLandings(ctx, merges...)
	return errors.Join(err, rollbackErr)
}

// saveLandings records each merge's step, and when its task was last merged.
func saveLandings(ctx context.Context, merges ...*merging) error {
	return merges[0].f.Store.Update(ctx, func(records *state.Records) error {
		for _, m := range merges {
			m.t.Error = ""
			if record := records.Task(m.t.ID); record != nil {
				record.Merged = m.t.Merged
				record.Error = ""
			}
			records.PutStep(m.step)
		}
		return nil
	})
}

// announce logs a landing, and fills in its result.
func (b *builtCommit) announce(ctx context.Context) {
	m, t := b.m, b.m.t
	if m.stays() {
		_ = b.preview.NoteHandOver(ctx, snapshot.ToTarget, b.landed) // without it the next merge is only more wary
	}
	event := state.NewEvent(&t.Task, "merge", t.Status.State, fmt.Sprintf("into %s as %.12s", t.Target, b.commit))
	event.Landing = m.step.Landing
	m.f.Store.Log(event)
	m.succeed(b.preview)
	m.result.Commit = new(b.commit)
}
