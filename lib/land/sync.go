package land

import (
	"context"
	"fmt"

	"fl/lib/fleet"
	"fl/lib/git"
)

// CatchUp fast-forwards a target to its upstream as last fetched, together with its files if it is checked out, and
// returns the upstream as it then is, or nil if there is none. A target that has commits of its own stays where it is,
// and so is still Behind. The error may be a refusal to overwrite the user's files, which comes with the upstream.
func CatchUp(ctx context.Context, f *fleet.Fleet, repo *git.Repo, target string) (*git.Upstream, error) {
	unlock, err := LockTargets(ctx, f, repo)
	if err != nil {
		return nil, err
	}
	defer unlock()
	tip, err := repo.Git().Resolve(ctx, git.Heads+target)
	if err != nil {
		return nil, err
	}
	upstream, err := repo.Upstream(ctx, target)
	if upstream == nil {
		return nil, err
	}
	if upstream.Behind == 0 || upstream.Ahead > 0 {
		return upstream, nil
	}
	if err := fastForward(ctx, repo, target, tip, upstream.Tip, withOwnHooks); err != nil {
		return upstream, err
	}
	upstream.Behind = 0
	return upstream, nil
}

// withOwnHooks lets a checkout run the hooks that it has.
func withOwnHooks(g git.Git) git.Git { return g }

// Freshen fetches a branch from origin, fast-forwards the local one if it can, and returns the newest base for a task.
// With no origin to be reached, that is the local branch, and the error says why.
func Freshen(ctx context.Context, f *fleet.Fleet, repo *git.Repo, branch string) (base string, stale error) {
	if err := repo.Fetch(ctx, branch); err != nil {
		return branch, err
	}
	tip, err := repo.Git().Resolve(ctx, git.Heads+branch)
	if err != nil {
		return branch, fmt.Errorf("find %s: %w", branch, err)
	}
	if tip == "" {
		return branch, repo.Git().Retrying(ctx, "branch", "--quiet", "--track", "--", branch, git.Origin+branch)
	}
	upstream, err := CatchUp(ctx, f, repo, branch)
	if upstream == nil || upstream.Behind == 0 {
		return branch, err
	}
	return upstream.Name(), nil
}
