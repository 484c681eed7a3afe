package land

import (
	"context"
	"os"
	"time"

	"fl/lib/env"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/task"
)

// A merge holds its locks while its hooks and its check run, and those may call fl. They are given a mark in their
// environment, so that such an fl never waits for the merge that is waiting for it.

// landingMark returns that mark, as an environment entry.
func landingMark(repo *git.Repo) string { return env.Landing + "=" + repo.Common }

// markLanding returns a Git whose hooks have the mark.
func markLanding(g git.Git, repo *git.Repo) git.Git { return g.Env(landingMark(repo)) }

// inOwnHook reports whether fl has been called by a hook or check of its own merge in the repository.
func inOwnHook(repo *git.Repo) bool { return repo != nil && os.Getenv(env.Landing) == repo.Common }

// LockTargets makes a repository's merges and undos take turns.
func LockTargets(ctx context.Context, f *fleet.Fleet, repo *git.Repo) (unlock func(), err error) {
	return takeTurn(ctx, f, repo, "targets.lock")
}

// lockQueue makes a repository's checked merges take turns.
func lockQueue(ctx context.Context, f *fleet.Fleet, repo *git.Repo) (unlock func(), err error) {
	return takeTurn(ctx, f, repo, "queue.lock")
}

// takeTurn takes one of a repository's locks, and tells the user if that takes more than a moment.
func takeTurn(ctx context.Context, f *fleet.Fleet, repo *git.Repo, name string) (unlock func(), err error) {
	if inOwnHook(repo) {
		return nil, fault.New(fault.Refused, "a merge is under way, and this is one of its hooks")
	}
	unlock, err = task.LockIn(ctx, repo, name, time.Second)
	if fault.CodeOf(err) != fault.Refused {
		return unlock, err
	}
	f.Note("waiting for another merge in %s", repo.Root)
	return task.LockIn(ctx, repo, name, time.Hour)
}
