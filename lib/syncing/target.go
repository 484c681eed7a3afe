package syncing

import (
	"context"
	"fmt"
	"strings"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/land"
)

// Target is a local branch that tasks land on.
type Target struct {
	Repo   *git.Repo
	Branch string
}

// TargetsOf returns the targets of tasks, each once.
func TargetsOf(tasks []*fleet.Task) []Target {
	var targets []Target
	seen := map[[2]string]bool{}
	for _, t := range tasks {
		key := [2]string{t.GitDir, t.Target}
		if t.Worktree != nil && !seen[key] {
			targets = append(targets, Target{Repo: t.Git, Branch: t.Target})
			seen[key] = true
		}
	}
	return targets
}

// TargetResult is what became of a target.
type TargetResult struct {
	Upstream *git.Upstream // nil if it has none
	Gained   int           // the commits by which it moved
	Stale    error         // why the remote was not fetched
	Stuck    error         // why it is still behind
}

// Update fetches the target's upstream and fast-forwards to it. With no remote to be reached, it goes by the last fetch.
func (t Target) Update(ctx context.Context, f *fleet.Fleet) (TargetResult, error) {
	before, err := t.Repo.Upstream(ctx, t.Branch)
	if before == nil {
		return TargetResult{}, err
	}
	result := TargetResult{Upstream: before}
	fetched, err := t.Repo.FetchUpstream(ctx, t.Branch)
	if ctx.Err() != nil {
		return result, ctx.Err()
	}
	if err != nil {
		reason, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "git fetch: fatal: "), "\n")
		result.Stale = fmt.Errorf("cannot fetch %s, so it is taken as last fetched: %s", before.Name(), reason)
	}
	if fetched != nil {
		result.Upstream = fetched
	}
	behind := result.Upstream.Behind
	if behind == 0 {
		return result, nil
	}
	after, err := land.CatchUp(ctx, f, t.Repo, t.Branch)
	if after == nil {
		return result, err
	}
	result.Upstream = after
	switch {
	case err != nil:
		result.Stuck = fault.New(fault.Refused, "%s stays %d behind %s: %w", t.Branch, behind, after.Name(), err).
			Hint("fix that, and sync again")
	case after.Behind > 0:
		result.Stuck = t.errDiverged(ctx, after)
	default:
		result.Gained = behind
	}
	return result, nil
}

func (t Target) errDiverged(ctx context.Context, upstream *git.Upstream) error {
	diverged := fault.New(fault.Refused, "%s has diverged from %s (%d ahead, %d behind), so it stays where it is",
		t.Branch, upstream.Name(), upstream.Ahead, upstream.Behind)
	checkout, _ := t.Repo.Checkout(ctx, t.Branch) // the other hint serves too
	if checkout == nil {
		return diverged.Hint("git rebase %s %s; then sync again", upstream.Name(), t.Branch)
	}
	return diverged.Hint("git -C %s rebase %s; then sync again", checkout.Path, upstream.Name())
}
