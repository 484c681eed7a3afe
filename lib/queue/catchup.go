package queue

import (
	"context"
	"errors"

	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/snapshot"
)

// catchUp moves a task that has waited for a merge to where its target is now, keeping any edits made in it meanwhile.
// The callers say what was being done when it fails.
func catchUp(ctx context.Context, t *fleet.Task) error {
	if t.Queue.Start == "" {
		return nil
	}
	if err := t.CheckPresent(); err != nil {
		return err
	}
	if err := t.CheckOwnBranch(ctx); err != nil {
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
	targetHasHead, _ := g.Contains(ctx, tip, head) // if git cannot tell, the commits count as the task's own
	if !targetHasHead && head != t.Queue.Start {
		return errors.New("it has commits of its own")
	}
	if err := snapshot.Inherit(t.Worktree, tip); err != nil {
		return err
	}
	return g.Retrying(ctx, "reset", "--quiet", "--keep", tip, "--")
}
