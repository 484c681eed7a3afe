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

// Landing returns a Git whose hooks can tell that fl is landing something.
func Landing(g git.Git, repo *git.Repo) git.Git { return g.Env(LandingMark(repo)) }

// LandingMark returns the environment entry by which InLanding knows.
func LandingMark(repo *git.Repo) string { return env.Landing + "=" + repo.Common }

// InLanding reports whether fl has been called by a hook of its own landing in the repository.
func InLanding(repo *git.Repo) bool { return repo != nil && os.Getenv(env.Landing) == repo.Common }

// LockTargets makes a repository's merges and undos take turns.
func LockTargets(ctx context.Context, f *fleet.Fleet, repo *git.Repo) (unlock func(), err error) {
	return takeTurn(ctx, f, repo, "targets.lock")
}

// lockQueue makes a repository's checked merges take turns.
func lockQueue(ctx context.Context, f *fleet.Fleet, repo *git.Repo) (unlock func(), err error) {
	return takeTurn(ctx, f, repo, "queue.lock")
}

func takeTurn(ctx context.Context, f *fleet.Fleet, repo *git.Repo, name string) (unlock func(), err error) {
	if InLanding(repo) {
		return nil, fault.New(fault.Refused, "a merge is under way, and this is one of its hooks")
	}
	if unlock, err = task.LockIn(ctx, repo, name, time.Second); fault.CodeOf(err) == fault.Refused {
		f.Note("waiting for another merge in %s", repo.Root)
		unlock, err = task.LockIn(ctx, repo, name, time.Hour)
	}
	return unlock, err
}
