package land

import (
	"cmp"
	"context"

	"fl/lib/fleet"
	"fl/lib/git"
)

// Freshen fetches a branch from origin, fast-forwards the local one if it can, and returns the newest base for a task.
// With no origin to be reached, that is the local branch, and the error says why.
func Freshen(ctx context.Context, f *fleet.Fleet, repo *git.Repo, branch string) (base string, stale error) {
	g, remote := repo.Git(), git.Origin+branch
	if err := repo.Fetch(ctx, branch); err != nil {
		return branch, err
	}
	unlock, err := LockTargets(ctx, f, repo)
	if err != nil {
		return branch, err
	}
	defer unlock()
	theirs, err := g.Resolve(ctx, remote)
	ours, ourErr := g.Resolve(ctx, git.Heads+branch)
	if err = cmp.Or(err, ourErr); err != nil {
		return branch, err
	}
	if ours == "" {
		return branch, g.Run(ctx, "branch", "--quiet", "--track", "--", branch, remote)
	}
	if current, err := g.Contains(ctx, ours, theirs); current || err != nil {
		return branch, err
	}
	if behind, _ := g.Contains(ctx, theirs, ours); behind && fastForward(ctx, repo, branch, ours, theirs, func(g git.Git) git.Git { return g }) == nil {
		return branch, nil
	}
	return "origin/" + branch, nil
}
