// Package task has what the stages of a task's life share: edits of its record, names, ports, locks and intents.
package task

import (
	"context"
	"time"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/proc"
	"fl/lib/state"
)

// Locks are taken in this order: a task's merge, a repository's queue, its targets, its worktrees, one trash folder, the records.

func LockIn(ctx context.Context, repo *git.Repo, name string, limit time.Duration) (unlock func(), err error) {
	if !fsutil.Exists(repo.Common) { // making the lock's folder would leave a ghost of it
		return nil, fault.New(fault.Failed, "the repository %s is gone", repo.Root).Hint("if it was moved, run fl in its new place")
	}
	return state.Lock(ctx, repo.Private(name), limit)
}

// AwaitSpawn waits out the moment in which an agent already runs, and the fl that started it has yet to let go.
func AwaitSpawn(ctx context.Context, t *fleet.Task) {
	free := func() bool { return t.Claim != state.ToStart || !t.Status.Held }
	proc.Await(ctx, 5*time.Second, func() bool {
		if !free() {
			t.Refresh()
		}
		return free()
	})
}

// CheckUnclaimed refuses a task that another fl is starting or merging.
func CheckUnclaimed(ctx context.Context, t *fleet.Task) error {
	if AwaitSpawn(ctx, t); t.Claim == "" {
		return nil
	}
	return fault.New(fault.Refused, "another fl is about to %s %s", t.Claim, t.Ref).Hint("try again when it has finished")
}
