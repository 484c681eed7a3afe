// Package queue starts the tasks that wait for a merge, a free slot, trust or the end of a usage limit.
//
// A queued task has its worktree, and a holder that has not yet started the agent. Holders decide nothing:
// AdvanceNow does, under one lock, after whatever may have let a task start.
package queue

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"fl/lib/diag"
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/state"
)

// markerFile exists while any task may be queued, so that a change of state need not read the records.
func markerFile(store state.Store) string { return filepath.Join(store.Dir, "queued") }

// MayHaveTasks reports whether any task may be queued. It costs one system call.
func MayHaveTasks(store state.Store) bool { return fsutil.Exists(markerFile(store)) }

func lockQueue(ctx context.Context, store state.Store) (unlock func(), err error) {
	return state.Lock(ctx, filepath.Join(store.Dir, "order.lock"), time.Minute)
}

// Advance is AdvanceNow for a caller that has queued nothing itself. It does nothing unless a task may be queued,
// goes on even if ctx is cancelled, and turns a failure into a note.
func Advance(ctx context.Context, f *fleet.Fleet) {
	if !MayHaveTasks(f.Store) {
		return
	}
	if err := AdvanceNow(context.WithoutCancel(ctx), f); err != nil {
		f.Note("cannot start the queued tasks: %v", err)
	}
}

// AdvanceNow starts the queued tasks whose turn has come, and has the rest say what they wait for.
func AdvanceNow(ctx context.Context, f *fleet.Fleet) error {
	unlock, err := lockQueue(ctx, f.Store)
	if err != nil {
		return err
	}
	defer unlock()

	// The marker is written before anything is read, so that no later change is missed.
	if !MayHaveTasks(f.Store) {
		if err := fsutil.Replace(markerFile(f.Store), nil); err != nil {
			return fmt.Errorf("mark the queue as in use: %w", err)
		}
	}
	tasks, err := f.Recorded(ctx)
	if err != nil {
		return err
	}
	records, err := f.Store.Load()
	if err != nil {
		return err
	}
	slices.SortFunc(tasks, func(a, b *fleet.Task) int { return a.Created.Compare(b.Created) })

	started := startedEarlier(tasks)
	started = append(started, runPass(ctx, tasks, fleetProbes{ctx: ctx, fleet: f, tasks: tasks, records: records})...)
	if !slices.ContainsFunc(tasks, (*fleet.Task).IsQueued) {
		_ = os.Remove(markerFile(f.Store)) // if it stays, it only costs another pass
	}
	return dequeue(ctx, f.Store, started...)
}

// Expedite takes a task out of the queue, and reports whether that has started its agent.
// A task that has no holder starts when it is resumed.
func Expedite(ctx context.Context, f *fleet.Fleet, t *fleet.Task) (started bool, err error) {
	unlock, err := lockQueue(ctx, f.Store)
	if err != nil {
		return false, err
	}
	defer unlock()

	t.Refresh()
	if !t.IsQueued() {
		return false, nil
	}
	diag.Tracef("queue: %s is taken out by the user", t.Name)
	if err := catchUp(ctx, t); err != nil {
		f.Note("%s starts from where it is, and not from the new %s: %v", t.Ref, t.Target, err)
	}
	t.Queue = nil
	if t.Status.Held {
		if err := t.Holder.Release(ctx); err != nil {
			return false, fmt.Errorf("start %s: %w", t.Ref, err)
		}
	}
	return t.Status.Held, dequeue(ctx, f.Store, t.ID)
}

// startedEarlier returns the ids of the tasks that were started by a pass which was cut short before it recorded that.
func startedEarlier(tasks []*fleet.Task) []string {
	var ids []string
	for _, t := range tasks {
		if t.Queue != nil && !t.IsQueued() && !t.Removed {
			ids = append(ids, t.ID)
		}
	}
	return ids
}

// dequeue records that tasks wait for nothing any more.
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
