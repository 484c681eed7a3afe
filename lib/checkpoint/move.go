package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"fl/lib/fault"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/snapshot"
	"fl/lib/state"
)

// move is a change of a worktree from a snapshot of it to another moment. It leaves ignored and held-back files alone.
type move struct {
	from       *snapshot.Snapshot
	to         state.Moment
	held       []git.Entry // held back, so they stay as the snapshot has them
	originals  []git.Entry // written from their kept bytes, and not by git
	submodules []git.Entry // those that are checked out, and are to be at another commit
}

// planMove changes nothing, and refuses a move that would write over a file which no snapshot has.
func planMove(ctx context.Context, from *snapshot.Snapshot, to state.Moment) (*move, error) {
	differences, err := from.Repo.Git().Differences(ctx, from.Tree, to.Tree)
	if err != nil {
		return nil, err
	}
	m := &move{from: from, to: to}
	held := fsutil.NewPathSet(from.Held())
	var returning []string
	for _, d := range differences {
		if held.Covers(d.Old.Path) {
			m.held = append(m.held, d.Old)
			continue
		}
		if d.Old.Mode == git.ModeAbsent {
			returning = append(returning, d.New.Path)
		}
		if d.New.Mode == git.ModeSubmodule && slices.Contains(from.Submodules, d.New.Path) {
			m.submodules = append(m.submodules, d.New)
		}
		if d.New.IsFile() && fsutil.Exists(originalPath(from.Worktree, d.New)) {
			m.originals = append(m.originals, d.New)
		}
	}
	if err := RefuseOverwrite(from.Worktree, returning, append(from.Held(), from.Ignored...)); err != nil {
		return nil, err
	}
	return m, nil
}

// RefuseOverwrite returns an error if a file that is to return has the place of an ignored file,
// which read-tree overwrites without a word.
func RefuseOverwrite(w *git.Worktree, returning, ignored []string) error {
	inTheWay := fsutil.NewPathSet(ignored)
	for _, path := range returning {
		if _, err := os.Lstat(filepath.Join(w.Path, path)); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if inTheWay.Covers(path) || inTheWay.IsBelow(path) {
			return fault.New(fault.Refused, "going back would overwrite the ignored %s in %s", path, w.Path).
				Hint("move it, and try again")
		}
	}
	return nil
}

// apply makes the move. A file that has been edited since the snapshot stops it.
func (m *move) apply(ctx context.Context) error {
	w := m.from.Worktree
	if err := saveOriginals(ctx, m.from, m.to.Tree); err != nil {
		return err
	}
	if err := m.moveSubmodules(ctx); err != nil {
		return err
	}
	if err := m.moveFiles(ctx); err != nil {
		return fmt.Errorf("change the files of %s: %w", w.Path, err)
	}
	intended, err := IntendedFiles(ctx, w)
	if err != nil {
		return err
	}
	if err := SetHeadAndIndex(ctx, m.from, m.to, "fl rewind"); err != nil {
		return fmt.Errorf("reset the branch and index of %s: %w", w.Path, err)
	}
	if err := IntendToAdd(ctx, w, intended); err != nil {
		return err
	}
	if err := m.addAgain(ctx, w.Git().Shielded().Hookless()); err != nil {
		return fmt.Errorf("add the new files of %s: %w", w.Path, err)
	}
	return nil
}

func (m *move) moveSubmodules(ctx context.Context) error {
	for _, submodule := range m.submodules {
		g := m.from.Worktree.Submodule(submodule.Path).Git().Shielded().Hookless()
		if err := g.Run(ctx, "checkout", "--quiet", "--detach", submodule.Object); err != nil {
			return fmt.Errorf("move the submodule %s: %w", submodule.Path, err)
		}
	}
	return nil
}

// moveFiles changes the files through a scratch index, since the worktree's own does not have all of the snapshot.
func (m *move) moveFiles(ctx context.Context) error {
	w := m.from.Worktree
	scratch := filepath.Join(w.GitDir, "fl-index")
	defer os.Remove(scratch)
	// A task's own files must come back even if a sparse checkout would leave them out.
	g := w.Git().Shielded().Hookless().Index(scratch).
		Config("core.splitIndex=false", "core.sparseCheckout=false", "index.sparse=false")
	to, err := m.treeForGit(ctx, g)
	if err != nil {
		return err
	}
	if err := g.Run(ctx, "read-tree", m.from.Tree); err != nil {
		return err
	}
	_ = g.Run(ctx, "update-index", "-q", "--refresh") // read-tree decides which differences matter
	if err := g.Run(ctx, "read-tree", "-m", "-u", "--no-recurse-submodules", m.from.Tree, to); err != nil {
		return err
	}
	for _, entry := range m.originals {
		if err := writeOriginal(w, entry); err != nil {
			return err
		}
	}
	return KeepIgnoredOut(ctx, m.from, g, m.originals)
}

// treeForGit returns the tree that git is to check out: the one to go to, less what git must not write.
func (m *move) treeForGit(ctx context.Context, g git.Git) (string, error) {
	entries := slices.Clone(m.held)
	for _, entry := range m.originals {
		entry.Mode = git.ModeAbsent
		entries = append(entries, entry)
	}
	if len(entries) == 0 {
		return m.to.Tree, nil
	}
	if err := g.Run(ctx, "read-tree", m.to.Tree); err != nil {
		return "", err
	}
	if err := g.SetEntries(ctx, entries); err != nil {
		return "", err
	}
	return g.Output(ctx, "write-tree")
}

// KeepIgnoredOut sees to it that what a snapshot found ignored does not become part of the work once the ignore rules have moved.
// The work is the index that g uses, and the files alsoWritten.
func KeepIgnoredOut(ctx context.Context, from *snapshot.Snapshot, g git.Git, alsoWritten []git.Entry) error {
	untracked, err := g.Records(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return err
	}
	written := map[string]bool{}
	for _, entry := range alsoWritten {
		written[entry.Path] = true
	}
	wasIgnored := fsutil.NewPathSet(from.Ignored)
	exposed := slices.DeleteFunc(untracked, func(file string) bool { return written[file] || !wasIgnored.Covers(file) })
	w := from.Worktree
	return snapshot.KeepOut(w, append(snapshot.KeptOut(w), exposed...))
}

// SetHeadAndIndex moves the branch and the index of a snapshot's worktree, and ends any merge. No file changes.
func SetHeadAndIndex(ctx context.Context, from *snapshot.Snapshot, to state.Moment, reflogAction string) error {
	g := from.Worktree.Git().Shielded().Hookless()
	if err := g.Env("GIT_REFLOG_ACTION="+reflogAction).Retrying(ctx, "reset", "--quiet", "--mixed", to.Head, "--"); err != nil {
		return err
	}
	if to.Index != to.Head {
		if err := g.Retrying(ctx, "reset", "--quiet", to.Index, "--", "."); err != nil {
			return err
		}
	}
	for _, path := range from.HiddenEdits() { // a reset drops the flag of an entry that it changes
		_ = g.Retrying(ctx, "update-index", "--skip-worktree", "--", path) // it fails if the index no longer has the file
	}
	return nil
}

// addAgain adds to git those of the moment's new files that were work only because they had been added. A checkpoint has no index.
func (m *move) addAgain(ctx context.Context, g git.Git) error {
	now, err := m.from.Snapshot(ctx)
	if err != nil {
		return err
	}
	differences, err := g.Differences(ctx, now.Tree, m.to.Tree)
	if err != nil {
		return err
	}
	wasHeld := fsutil.NewPathSet(m.from.Held())
	var leftOut []string
	for _, d := range differences {
		path := d.New.Path
		if d.Old.Mode == git.ModeAbsent && !wasHeld.Covers(path) && fsutil.Exists(filepath.Join(now.Worktree.Path, path)) {
			leftOut = append(leftOut, path)
		}
	}
	if len(leftOut) == 0 {
		return nil
	}
	return g.FeedPaths(leftOut).Retrying(ctx, "update-index", "--add", "-z", "--stdin")
}
