package trash

import (
	"context"
	"fmt"
	"slices"

	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/state"
)

// checkRemovable refuses what not even --force may remove.
func checkRemovable(ctx context.Context, f *fleet.Fleet, t *fleet.Task) error {
	w := t.Worktree
	if w == nil {
		return nil
	}
	if w.Locked() {
		return fault.New(fault.Refused, "the worktree of %s is locked", t.Ref).Hint("git worktree unlock %s", t.Path)
	}
	onTarget, err := isTarget(ctx, f, t, w.Branch)
	if err != nil {
		return err
	}
	if onTarget {
		return fault.New(fault.Refused, "%s has %s checked out, which work lands on", t.Ref, w.Branch).
			Hint("switch it to another branch first, or merge the tasks that land there")
	}
	return refuseNestedWorktree(ctx, t)
}

// refuseNestedWorktree returns an error if another worktree would go to the trash inside the task's.
func refuseNestedWorktree(ctx context.Context, t *fleet.Task) error {
	linked, err := t.Git.Linked(ctx)
	if err != nil {
		return fmt.Errorf("list the worktrees of %s: %w", t.Repo, err)
	}
	w := t.Worktree
	for _, other := range append(linked, t.Git.Primary(ctx)) {
		if other.GitDir != w.GitDir && fsutil.Within(other.Path, w.Path) && !other.Missing() {
			return fault.New(fault.Refused, "%s has another worktree inside it: %s", t.Ref, other.Path).
				Hint("move that out with git worktree move, or remove it first")
		}
	}
	return nil
}

// isTarget reports whether work lands on a branch of the task's repository. With an error, it reports that work does.
func isTarget(ctx context.Context, f *fleet.Fleet, t *fleet.Task, branch string) (bool, error) {
	if branch == "" {
		return false, nil
	}
	if branch == t.Target {
		return true, nil
	}
	records, err := f.Store.Load()
	if err != nil {
		return true, err
	}
	refs, err := t.Branches()
	if err != nil {
		return true, err
	}
	if branch == t.Git.DefaultBranch(ctx, refs) {
		return true, nil
	}
	landsThere := func(other *state.Task) bool { return other.GitDir == t.GitDir && other.Target == branch }
	return slices.ContainsFunc(records.Tasks, landsThere), nil
}

// ownsBranch reports whether the branch that a task is on is the one that fl made for it, and is of no other use.
func ownsBranch(ctx context.Context, f *fleet.Fleet, t *fleet.Task) bool {
	target, err := isTarget(ctx, f, t, t.Branch)
	if err != nil || target || !t.OnOwnBranch(ctx) {
		return false
	}
	checkout, err := t.Git.Checkout(ctx, t.Branch)
	if err != nil {
		return false
	}
	if checkout == nil {
		return true
	}
	return t.Worktree != nil && checkout.GitDir == t.Worktree.GitDir
}
