package task

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"fl/lib/fault"
	"fl/lib/git"
	"fl/lib/small"
	"fl/lib/state"
)

// retreat moves a target back to before a landing. Stays says why that would be wrong; err, why it cannot be done now.
func retreat(ctx context.Context, repo *git.Repo, target string, l state.Landing) (stays, err error) {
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
	w, err := TargetCheckout(ctx, repo, target)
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

// TargetCheckout returns the worktree whose files must move with a target, or nil. It refuses one that is busy.
func TargetCheckout(ctx context.Context, repo *git.Repo, target string) (*git.Worktree, error) {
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
	if err := spareIgnored(ctx, w, l.After, l.Before); err != nil {
		return err
	}
	g := w.Git().Shielded()
	_ = g.Retrying(ctx, "update-index", "-q", "--refresh") // it fails for any edit; read-tree decides which matter
	err := g.Retrying(ctx, "read-tree", "-m", "-u", "--no-recurse-submodules", l.After, l.Before)
	switch {
	case err == nil:
		return nil
	case small.Exists(w.IndexFile() + ".lock"):
		return fault.New(fault.Refused, "another git is at work in %s", w.Path).Hint("if none is, delete %s", w.IndexFile()+".lock")
	}
	return fault.New(fault.Refused, "undoing the merge would overwrite edits in %s: %w", w.Path, err).Hint("commit or move them, and try again")
}

// spareIgnored refuses a move between trees that would write over an ignored file, as read-tree does without a word.
func spareIgnored(ctx context.Context, w *git.Worktree, from, to string) error {
	returning, err := w.Git().Records(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--diff-filter=A", from, to)
	if err != nil || len(returning) == 0 {
		return err
	}
	ignored, err := w.Git().Records(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	if err != nil {
		return err
	}
	return refuseOverwrite(w, returning, ignored)
}

// mendTarget puts a target's checkout back at the commit that its branch is at, after a move to another failed half way.
// It touches only files that have changed since the move began, and whose bytes one of the two commits has.
func mendTarget(ctx context.Context, repo *git.Repo, target, at, other string, since time.Time) error {
	w, err := TargetCheckout(ctx, repo, target)
	if w == nil || err != nil {
		return err
	}
	g := w.Git().Shielded().Literal().Hookless()
	changes, err := g.Records(ctx, "diff-tree", "-r", "-z", "--name-status", "--no-renames", "--ignore-submodules=all", at, other)
	var moved, back []string
	for change := range slices.Chunk(changes, 2) {
		file := filepath.Join(w.Path, change[1])
		content, unread := os.ReadFile(file)
		if link, err := os.Readlink(file); err == nil {
			content, unread = []byte(link), nil
		}
		begins := func(commit string) bool { // a full disk leaves the start of a file
			var whole strings.Builder
			return g.Stream(ctx, &whole, "cat-file", "--filters", commit+":"+change[1]) == nil && strings.HasPrefix(whole.String(), string(content))
		}
		if !changedSince(file, since) || unread == nil && !begins(other) && !begins(at) {
			continue
		}
		if moved = append(moved, change[1]); change[0] != "A" {
			back = append(back, change[1])
		} else if os.Remove(file) == nil {
			_ = os.Remove(filepath.Dir(file)) // if it is empty
		}
	}
	run := func(paths []string, args ...string) {
		if len(paths) > 0 && err == nil {
			err = g.Feed(strings.Join(paths, "\x00")).Retrying(ctx, append(args, "--pathspec-from-file=-", "--pathspec-file-nul")...)
		}
	}
	run(moved, "reset", "--quiet", at)
	run(back, "restore", "--worktree", "--source="+at)
	return err
}

// changedSince reports whether a file was written after a time or, if it is gone, may have been deleted since.
func changedSince(path string, since time.Time) bool {
	info, err := os.Lstat(path)
	if err != nil && path != "/" {
		return changedSince(filepath.Dir(path), since)
	}
	return err == nil && info.ModTime().After(since.Add(-small.ClockTick))
}
