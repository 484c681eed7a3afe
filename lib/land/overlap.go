package land

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"fl/lib/fault"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/snapshot"
)

// usersFiles remembers, by checkout, what git status lists there. A dry run or a batch asks once for all of its tasks.
// Where it is nil, git is asked each time.
type usersFiles map[string][]string

func (known usersFiles) in(ctx context.Context, w *git.Worktree) ([]string, error) {
	if paths, ok := known[w.Path]; ok {
		return paths, nil
	}
	records, err := w.Git().Records(ctx,
		"status", "--porcelain", "-z", "--untracked-files=all", "--ignored=matching", "--no-renames", "--ignore-submodules=all")
	if err != nil {
		return nil, fmt.Errorf("list your changes in %s: %w", w.Path, err)
	}
	var paths []string
	for _, record := range records {
		paths = append(paths, record[len("XY "):])
	}
	if known != nil {
		known[w.Path] = paths
	}
	return paths, nil
}

// foreseeOverlap stands in for git's own refusal, in a dry run, in a batch and before a push.
func (m *merging) foreseeOverlap(ctx context.Context, changes []snapshot.Change) error {
	w, err := targetCheckout(ctx, m.t.Git, m.t.Target)
	if w == nil || err != nil {
		return err
	}
	listed, err := m.usersFiles.in(ctx, w)
	if err != nil {
		return err
	}
	var files []string
	for _, path := range listed {
		if slices.ContainsFunc(changes, func(c snapshot.Change) bool { return overwrites(w, c, path) }) {
			files = append(files, strings.TrimSuffix(path, "/"))
		}
	}
	if len(files) > 0 {
		return overlapError(w, files)
	}
	return nil
}

// overwrites reports whether a change needs the place of something that git status lists: a file, or an ignored folder.
func overwrites(w *git.Worktree, c snapshot.Change, listed string) bool {
	path, isFolder := strings.CutSuffix(listed, "/")
	switch {
	case c.From == path, fsutil.Within(path, c.Path):
		return true
	case !fsutil.Within(c.Path, path):
		return false
	}
	return !isFolder || fsutil.Exists(filepath.Join(w.Path, c.Path))
}

func overlapError(w *git.Worktree, files []string) error {
	return fault.New(fault.Refused, "the merge would overwrite your files in %s: %s", w.Path, fault.List(files)).
		Hint("commit or move them, and merge again")
}
