package land

import (
	"context"
	"errors"
	"fmt"

	"fl/lib/checkpoint"
	"fl/lib/fault"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/state"
)

// ResetTarget moves a target back to before a landing. Stays says why that would be wrong; err, why it cannot be done now.
func ResetTarget(ctx context.Context, repo *git.Repo, target string, l state.Landing) (stays, err error) {
	g := repo.Git()
	tip, err := g.Resolve(ctx, git.Heads+target)
	switch {
	case err != nil || tip == l.Before:
		return nil, err
	case tip == "":
		return fmt.Errorf("%s is gone", target), nil
	case tip != l.After:
		return fmt.Errorf("%s has moved since", target), nil
	}
	added, err := g.Lines(ctx, "rev-list", "--count", l.After, "^"+l.Before)
	unpushed, pushErr := g.Lines(ctx, "rev-list", "--count", l.After, "^"+l.Before, "--not", "--remotes")
	if err = errors.Join(err, pushErr); err != nil {
		return nil, err
	}
	if added[0] != unpushed[0] {
		return errors.New("it has been pushed"), nil
	}
	w, err := targetCheckout(ctx, repo, target)
	if err != nil {
		return nil, err
	}
	if w != nil {
		if err := checkOutEarlier(ctx, w, l); err != nil {
			return nil, err
		}
		g = w.Git() // so that HEAD's reflog has it too
	}
	err = g.UpdateRefs(ctx, "fl: undo merge", "update "+git.Heads+target+" "+l.Before+" "+l.After)
	if tip, _ := g.Resolve(ctx, git.Heads+target); tip == l.Before { // git fails for a reflog that it writes after the move
		return nil, nil
	} else if err != nil && w != nil {
		err = errors.Join(err, w.Git().Shielded().Retrying(ctx, "read-tree", "-m", "-u", l.Before, l.After))
	}
	return nil, err
}

// targetCheckout returns the worktree whose files must move with a target, or nil. It refuses one that is busy.
func targetCheckout(ctx context.Context, repo *git.Repo, target string) (*git.Worktree, error) {
	w, err := repo.Checkout(ctx, target)
	switch {
	case err != nil || w == nil:
		return nil, err
	case w.Operation() != "":
		return nil, fault.New(fault.Refused, "%s is in the middle of a %s in %s", target, w.Operation(), w.Path).Hint("finish or abort that first")
	case w.Missing():
		return nil, fault.New(fault.Refused, "%s is checked out in %s, which is gone", target, w.Path).Hint("git worktree remove %s", w.Path)
	case w.GitDir != repo.Common:
		return w, w.Verify()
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
	switch {
	case err == nil:
		return nil
	case fsutil.Exists(w.IndexFile() + ".lock"):
		return fault.New(fault.Refused, "another git is at work in %s", w.Path).Hint("if none is, delete %s", w.IndexFile()+".lock")
	}
	return fault.New(fault.Refused, "undoing the merge would overwrite edits in %s: %w", w.Path, err).Hint("commit or move them, and try again")
}

// refuseIgnoredOverwrite refuses a move between trees that would write over an ignored file, as read-tree does without a word.
func refuseIgnoredOverwrite(ctx context.Context, w *git.Worktree, from, to string) error {
	returning, err := w.Git().Records(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--diff-filter=A", from, to)
	if err != nil || len(returning) == 0 {
		return err
	}
	ignored, err := w.Git().Records(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	if err != nil {
		return err
	}
	return checkpoint.RefuseOverwrite(w, returning, ignored)
}
