// Package queue starts the tasks that wait for a merge, a free slot or trust.
package queue

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"fl/lib/agent"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/lookup"
	"fl/lib/snapshot"
	"fl/lib/state"
	"fl/lib/task"
)

// A queued task has its worktree, and a holder that has not yet started the agent. Holders decide nothing:
// advance does, under one lock, after whatever may have let a task start.

// QueuedMark is a file that exists while any task may be queued, so that a change of state need not read the records.
func QueuedMark(store state.Store) string { return filepath.Join(store.Dir, "queued") }

// Advance starts the queued tasks whose turn has come, and has the rest say what they wait for.
func Advance(ctx context.Context, f *fleet.Fleet) {
	if fsutil.Exists(QueuedMark(f.Store)) {
		if err := AdvanceNow(context.WithoutCancel(ctx), f); err != nil {
			f.Note("cannot start the queued tasks: %v", err)
		}
	}
}

func lockOrder(ctx context.Context, store state.Store) (unlock func(), err error) {
	return state.Lock(ctx, filepath.Join(store.Dir, "order.lock"), time.Minute)
}

// round is one look at the queue.
type round struct {
	*fleet.Fleet
	tasks   []*fleet.Task
	records *state.Records
	atWork  map[string][]string // the ids of busy agents, by repository
	asking  map[string]string   // by batch and agent: the task that is to ask about trust, or "" once that is settled
}

func AdvanceNow(ctx context.Context, f *fleet.Fleet) error {
	unlock, err := lockOrder(ctx, f.Store)
	if err != nil {
		return err
	}
	defer unlock()
	r := &round{Fleet: f, atWork: map[string][]string{}, asking: map[string]string{}}
	if !fsutil.Exists(QueuedMark(f.Store)) { // before anything is read, so that no later change is missed
		err = fsutil.Replace(QueuedMark(f.Store), nil)
	}
	if err == nil {
		r.tasks, err = f.Recorded(ctx)
	}
	if err == nil {
		r.records, err = f.Store.Load()
	}
	if err != nil {
		return err
	}
	slices.SortFunc(r.tasks, func(a, b *fleet.Task) int { return a.Created.Compare(b.Created) })
	var queued []*fleet.Task
	var started []string
	for _, t := range r.tasks {
		if t.IsQueued() {
			queued = append(queued, t)
			continue
		} else if t.Queue != nil && !t.Removed { // a round was cut short
			started = append(started, t.ID)
		}
		r.count(t)
	}
	sentry := true
	for _, t := range queued {
		if !t.Status.Held && t.Claim == "" {
			continue
		}
		s, message := r.obstacle(ctx, t)
		if s == "" && t.Status.Held {
			if failure := catchUp(ctx, t); failure != nil {
				s, message = state.Waiting, fmt.Sprintf("cannot start from the new %s: %v", t.Target, failure)
			} else if t.Holder.Release(ctx) == nil {
				started = append(started, t.ID)
			}
		}
		if s == "" {
			t.Status.State = state.Starting
			r.count(t)
			continue
		}
		if s == state.Waiting {
			message += "; to start it now: fl resume --now " + t.Name
		}
		if sentry || s != t.Status.State || message != t.Status.Message {
			sentry = t.Holder.Hold(ctx, s, message, sentry) != nil && sentry
		}
	}
	if len(queued) == 0 {
		_ = os.Remove(QueuedMark(f.Store))
	}
	return dequeue(ctx, f.Store, started...)
}

func dequeue(ctx context.Context, store state.Store, ids ...string) error {
	if len(ids) == 0 {
		return nil
	}
	return store.Update(ctx, func(records *state.Records) error {
		for _, t := range records.Tasks {
			if slices.Contains(ids, t.ID) {
				t.Queue = nil
			}
		}
		return nil
	})
}

// count takes note of a task that has left the queue.
func (r *round) count(t *fleet.Task) {
	s := t.Status
	if s.State.Busy() {
		r.atWork[t.Repo] = append(r.atWork[t.Repo], t.ID)
	}
	key := t.Batch + t.Agent + t.Repo
	if _, known := r.asking[key]; s.Prompted || s.Held && !s.State.Busy() {
		r.asking[key] = ""
	} else if !known && !t.Removed {
		r.asking[key] = t.ID
	}
}

func (r *round) task(id string) *fleet.Task {
	return lookup.First(r.tasks, func(t *fleet.Task) bool { return t.ID == id })
}

// obstacle says what keeps a task from starting, if anything: as starting if that will pass, and as waiting if it needs the user.
func (r *round) obstacle(ctx context.Context, t *fleet.Task) (state.State, string) {
	var unmerged []string
	for _, first := range t.Queue.After {
		switch now := r.task(first.ID); {
		case now != nil && now.Claim != "":
			unmerged = append(unmerged, first.Name)
		case r.hasMerged(ctx, first.ID):
		case now == nil || now.Removed:
			return state.Waiting, first.Name + " was removed before it merged"
		case now.Stage() == fleet.MergeFailed:
			return state.Waiting, "the merge of " + first.Name + " failed"
		case now.Status.State == state.Failed, now.Stage() == fleet.Missing:
			return state.Waiting, first.Name + " has failed"
		case !now.Status.State.Busy() && !now.IsQueued() && now.Agent != "" && r.isEmpty(ctx, now):
			return state.Waiting, first.Name + " has no changes to merge"
		default:
			unmerged = append(unmerged, first.Name)
		}
	}
	if len(unmerged) > 0 {
		return state.Starting, "after " + fault.List(unmerged)
	}
	if asker := r.task(r.asking[t.Batch+t.Agent+t.Repo]); t.Batch != "" && asker != nil && !agent.Of(&t.Task).Trusts(t.Repo) {
		if !asker.Status.State.Busy() {
			return state.Waiting, asker.Name + " ended before the repository was trusted"
		}
		return state.Starting, "once you trust the repository, in " + asker.Name
	}
	// The agent that spawned it may well be waiting for it.
	others := slices.DeleteFunc(slices.Clone(r.atWork[t.Repo]), func(id string) bool { return id == t.Queue.Spawner })
	if most := t.Queue.MaxRunning; most > 0 && len(others) >= most {
		return state.Starting, fmt.Sprintf("once fewer than %d are at work", most)
	}
	return "", ""
}

func (r *round) isEmpty(ctx context.Context, t *fleet.Task) bool {
	if t.Review == nil {
		r.Count(ctx, []*fleet.Task{t})
	}
	return t.Review != nil && t.Review.Files == 0
}

// hasMerged believes a landing only if the target holds it, since one is recorded before it is made.
func (r *round) hasMerged(ctx context.Context, id string) bool {
	for _, step := range slices.Backward(r.records.Steps) {
		if t := &step.Task; t.ID == id && step.Landing != nil {
			landed, _ := task.RepoOf(t).Git().Contains(ctx, git.Heads+t.Target, step.Landing.After)
			return landed || step.Removal != nil // or a rebase has rewritten it since
		} else if t.ID == id && step.Removal != nil && step.Removal.LandedElsewhere && r.records.Task(id) == nil {
			return true
		}
	}
	t := r.records.Task(id)
	return t != nil && !t.Merged.IsZero()
}

// catchUp moves a task that has waited for a merge to where its target is now, keeping any edits made in it meanwhile.
func catchUp(ctx context.Context, t *fleet.Task) error {
	if t.Queue.Start == "" {
		return nil
	} else if err := t.CheckPresent(); err != nil {
		return err
	} else if err := t.CheckOwnBranch(ctx); err != nil {
		return err
	}
	g := t.Worktree.Git().Shielded()
	head, err := g.Resolve(ctx, "HEAD")
	if err != nil {
		return err
	}
	tip, err := g.Resolve(ctx, git.Heads+t.Target)
	if err != nil {
		return err
	}
	if behind, _ := g.Contains(ctx, tip, head); !behind && head != t.Queue.Start {
		return errors.New("it has commits of its own")
	}
	if err := snapshot.Inherit(t.Worktree, tip); err != nil {
		return err
	}
	return g.Retrying(ctx, "reset", "--quiet", "--keep", tip, "--")
}

// Expedite takes a task out of the queue. If it is waiting in its holder it starts, and otherwise it will when it is resumed.
func Expedite(ctx context.Context, f *fleet.Fleet, t *fleet.Task) (started bool, err error) {
	unlock, err := lockOrder(ctx, f.Store)
	if err != nil {
		return false, err
	}
	defer unlock()
	if t.Refresh(); !t.IsQueued() {
		return false, nil
	}
	if err := catchUp(ctx, t); err != nil {
		f.Note("%s starts from where it is, and not from the new %s: %v", t.Ref, t.Target, err)
	}
	if t.Queue = nil; t.Status.Held {
		if err := t.Holder.Release(ctx); err != nil {
			return false, err
		}
	}
	return t.Status.Held, dequeue(ctx, f.Store, t.ID)
}
