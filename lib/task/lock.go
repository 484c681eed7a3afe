// Package task starts, stops, removes and restores tasks.
package task

import (
	"context"
	"fmt"
	"os"
	"time"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/proc"
	"fl/lib/small"
	"fl/lib/state"
)

// Locks are taken in this order: a task's merge, a repository's queue, its targets, its worktrees, one trash folder, the records.

func lockIn(ctx context.Context, repo *git.Repo, name string, limit time.Duration) (unlock func(), err error) {
	if !small.Exists(repo.Common) { // making the lock's folder would leave a ghost of it
		return nil, fault.New(fault.Failed, "the repository %s is gone", repo.Root).Hint("if it was moved, run fl in its new place")
	}
	return state.Lock(ctx, repo.Private(name), limit)
}

// lockWorktrees guards the making and removing of a repository's worktrees and branches. It is held only briefly,
// so a removal that is unfinished when it is won was cut short, and is rolled back here.
func lockWorktrees(ctx context.Context, f *fleet.Fleet, repo *git.Repo) (unlock func(), err error) {
	if unlock, err = lockIn(ctx, repo, "worktrees.lock", 2*time.Minute); err != nil {
		return nil, err
	}
	records, err := f.Store.Load()
	if err != nil {
		unlock()
		return nil, err
	}
	for _, step := range records.Steps {
		if step.Task.GitDir == repo.Common && step.Removal != nil && step.Removal.Pending {
			if err := putBack(ctx, f, repo, step); err != nil {
				f.Note("cannot finish putting back %s: %v", step.Task.Name, err)
			} else {
				f.Note("put back %s, whose removal or undo was cut short", step.Task.Name)
			}
		}
	}
	return unlock, nil
}

// envLanding is set for the hooks that a landing runs, to the git directory of its repository.
const envLanding = "FL_LANDING"

// Landing returns a Git whose hooks can tell that fl is landing something.
func Landing(g git.Git, repo *git.Repo) git.Git { return g.Env(LandingMark(repo)) }

// LandingMark returns the environment entry by which InLanding knows.
func LandingMark(repo *git.Repo) string { return envLanding + "=" + repo.Common }

// InLanding reports whether fl has been called by a hook of its own landing in the repository.
func InLanding(repo *git.Repo) bool { return repo != nil && os.Getenv(envLanding) == repo.Common }

// LockTargets makes a repository's merges and undos take turns.
func LockTargets(ctx context.Context, f *fleet.Fleet, repo *git.Repo) (unlock func(), err error) {
	return takeTurn(ctx, f, repo, "targets.lock")
}

// LockQueue makes a repository's checked merges take turns.
func LockQueue(ctx context.Context, f *fleet.Fleet, repo *git.Repo) (unlock func(), err error) {
	return takeTurn(ctx, f, repo, "queue.lock")
}

func takeTurn(ctx context.Context, f *fleet.Fleet, repo *git.Repo, name string) (unlock func(), err error) {
	if InLanding(repo) {
		return nil, fault.New(fault.Refused, "a merge is under way, and this is one of its hooks")
	}
	if unlock, err = lockIn(ctx, repo, name, time.Second); fault.CodeOf(err) == fault.Refused {
		f.Note("waiting for another merge in %s", repo.Root)
		unlock, err = lockIn(ctx, repo, name, time.Hour)
	}
	return unlock, err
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

// checkUnclaimed refuses a task that another fl is starting or merging.
func checkUnclaimed(ctx context.Context, t *fleet.Task) error {
	if AwaitSpawn(ctx, t); t.Claim == "" {
		return nil
	}
	return fault.New(fault.Refused, "another fl is about to %s %s", t.Claim, t.Ref).Hint("try again when it has finished")
}

// Adopt gives a record to a worktree that fl did not make.
func Adopt(ctx context.Context, f *fleet.Fleet, t *fleet.Task) error {
	if t.Recorded {
		return nil
	}
	err := f.Store.Update(ctx, func(records *state.Records) error {
		if records.Task(t.ID) != nil {
			return nil
		}
		assignPort(records, &t.Task)
		record := t.Task
		records.Tasks = append(records.Tasks, &record)
		return t.Worktree.SetOwner(t.ID)
	})
	if t.Recorded = err == nil; err != nil {
		return fmt.Errorf("record %s: %w", t.Ref, err)
	}
	return nil
}

func logEvent(f *fleet.Fleet, t *state.Task, kind string, s state.State, message string) {
	f.Store.Log(state.NewEvent(t, kind, s, message))
}
