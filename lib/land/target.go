package land

import (
	"context"
	"errors"
	"fmt"

	"fl/lib/checkpoint"
	"fl/lib/fault"
	"fl/lib/git"
	"fl/lib/state"
)

// ResetTarget moves a target back to before a landing, together with its files if it is checked out.
// Stays says why that would be wrong; err, why it cannot be done now. The caller holds LockTargets.
func ResetTarget(ctx context.Context, repo *git.Repo, target string, l state.Landing) (stays, err error) {
	tip, err := repo.Git().Resolve(ctx, git.Heads+target)
	if err != nil {
		return nil, err
	}
	stays, err = WhyStays(ctx, repo, target, tip, l)
	if stays != nil || err != nil || tip == l.Before {
		return stays, err
	}
	return nil, moveTargetBack(ctx, repo, target, l)
}

var errPushed = errors.New("it has been pushed")

// WhyStays says why it would be wrong to take a landing back out of a target that is at tip, or returns nil.
func WhyStays(ctx context.Context, repo *git.Repo, target, tip string, l state.Landing) (stays, err error) {
	switch {
	case tip == "":
		return fmt.Errorf("%s is gone", target), nil
	case tip == l.Before:
		if pushed, _ := isPushed(ctx, repo, l); pushed { // the target never followed a push; it fails if the commit is gone
			return errPushed, nil
		}
		return nil, nil
	case tip != l.After:
		return fmt.Errorf("%s has moved since", target), nil
	}
	pushed, err := isPushed(ctx, repo, l)
	if err != nil {
		return nil, fmt.Errorf("find out whether the merge has been pushed: %w", err)
	}
	if pushed {
		return errPushed, nil
	}
	return nil, nil
}

// isPushed reports whether a remote branch has any of the commits that a landing added.
func isPushed(ctx context.Context, repo *git.Repo, l state.Landing) (bool, error) {
	added, err := repo.Git().Output(ctx, "rev-list", "--count", l.After, "^"+l.Before)
	if err != nil {
		return false, err
	}
	unpushed, err := repo.Git().Output(ctx, "rev-list", "--count", l.After, "^"+l.Before, "--not", "--remotes")
	if err != nil {
		return false, err
	}
	return added != unpushed, nil
}

// moveTargetBack changes the files first and the branch last. If the branch does not move, the files are changed back.
func moveTargetBack(ctx context.Context, repo *git.Repo, target string, l state.Landing) error {
	w, err := targetCheckout(ctx, repo, target)
	if err != nil {
		return err
	}
	g := repo.Git()
	if w != nil {
		if err := checkOutEarlier(ctx, w, l); err != nil {
			return err
		}
		g = w.Git() // so that HEAD's reflog has the move too
	}
	ref := git.Heads + target
	moveErr := g.UpdateRefs(ctx, "fl: undo merge", "update "+ref+" "+l.Before+" "+l.After)
	tip, _ := g.Resolve(ctx, ref) // the outcome decides, since git fails for a reflog that it writes after the move
	if moveErr == nil || tip == l.Before {
		return nil
	}
	if w == nil {
		return moveErr
	}
	rollbackErr := w.Git().Shielded().Retrying(ctx, "read-tree", "-m", "-u", l.Before, l.After)
	return errors.Join(moveErr, rollbackErr)
}

// targetCheckout returns the worktree whose files must move with a target, or nil. It refuses a worktree that is busy.
func targetCheckout(ctx context.Context, repo *git.Repo, target string) (*git.Worktree, error) {
	w, err := repo.Checkout(ctx, target)
	if err != nil {
		return nil, fmt.Errorf("find where %s is checked out: %w", target, err)
	}
	if w == nil {
		return nil, nil
	}
	if operation := w.Operation(); operation != "" {
		return nil, fault.New(fault.Refused, "%s is in the middle of a %s in %s", target, operation, w.Path).
			Hint("finish or abort that first")
	}
	if w.Missing() {
		return nil, fault.New(fault.Refused, "%s is checked out in %s, which is gone", target, w.Path).
			Hint("git worktree remove %s", w.Path)
	}
	if isLinked := w.GitDir != repo.Common; isLinked {
		if err := w.Verify(); err != nil {
			return nil, err
		}
	}
	return w, nil
}

// checkOutEarlier takes a landing out of a checkout's files and index, keeping unrelated edits, or changes nothing.
func checkOutEarlier(ctx context.Context, w *git.Worktree, l state.Landing) error {
	if err := refuseIgnoredOverwrite(ctx, w, l.After, l.Before); err != nil {
		return err
	}
	g := w.Git().Shielded()
	_ = g.Retrying(ctx, "update-index", "-q", "--refresh") // it fails for any edit; read-tree decides which matter
	err := g.Retrying(ctx, "read-tree", "-m", "-u", "--no-recurse-submodules", l.After, l.Before)
	if err == nil {
		return nil
	}
	if w.IndexIsLocked() {
		return fault.New(fault.Refused, "another git is at work in %s", w.Path).Hint("if none is, delete %s", w.IndexLockFile())
	}
	return fault.New(fault.Refused, "undoing the merge would overwrite edits in %s: %w", w.Path, err).
		Hint("commit or move them, and try again")
}

// refuseIgnoredOverwrite refuses a move between trees that would write over an ignored file, as read-tree does without a word.
func refuseIgnoredOverwrite(ctx context.Context, w *git.Worktree, from, to string) error {
	returning, err := w.Git().Records(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--diff-filter=A", from, to)
	if err != nil {
		return fmt.Errorf("list the files that would return: %w", err)
	}
	if len(returning) == 0 {
		return nil
	}
	ignored, err := w.Git().Records(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	if err != nil {
		return fmt.Errorf("list the ignored files in %s: %w", w.Path, err)
	}
	return checkpoint.RefuseOverwrite(w, returning, ignored)
}
