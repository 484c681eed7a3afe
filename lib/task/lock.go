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

// LockIn takes the named lock in fl's folder of a repository's git directory, and waits for it no longer than limit.
func LockIn(ctx context.Context, repo *git.Repo, name string, limit time.Duration) (unlock func(), err error) {
	if !fsutil.Exists(repo.Common) { // making the lock's folder would leave a ghost of it
		return nil, fault.New(fault.Failed, "the repository %s is gone", repo.Root).Hint("if it was moved, run fl in its new place")
	}
	return state.Lock(ctx, repo.Private(name), limit)
}

// AwaitSpawn waits out the moment in which an agent already runs, and the fl that started it has yet to drop its claim.
func AwaitSpawn(ctx context.Context, t *fleet.Task) {
	spawnIsEnding := func() bool {
		if t.Claim != state.ToStart {
			return false
		}
		return t.Status.Held || t.Holder.Store.Holder(t.ID) > 0 // a holder starts its agent before it saves a status
	}
	if !spawnIsEnding() {
		return
	}
	proc.Await(ctx, 5*time.Second, func() bool {
		t.Refresh()
		return !spawnIsEnding()
	})
}

// CheckUnclaimed refuses a task that another fl is starting or merging.
func CheckUnclaimed(ctx context.Context, t *fleet.Task) error {
	AwaitSpawn(ctx, t)
	if t.Claim == "" {
		return nil
	}
	return fault.New(fault.Refused, "another fl is about to %s %s", t.Claim, t.Ref).Hint("try again when it has finished")
}
