package side

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"fl/lib/deps"
	"fl/lib/fsutil"
	"fl/lib/git"
)

// clean deletes what earlier uses have left, since one task's build output could make the next pass.
// Dependency folders stay, and caches that are tagged as such, and what the user has named.
func (c *Checkout) clean(ctx context.Context, w *git.Worktree) error {
	g := w.Git().Hookless()
	untracked, err := g.Records(ctx, "ls-files", "-z", "--others", "--directory")
	if err != nil || len(untracked) == 0 {
		return err
	}
	named := map[string]bool{}
	if len(c.Keep) > 0 {
		args := []string{"ls-files", "-z", "--others", "--directory", "--ignored"}
		for _, pattern := range c.Keep {
			args = append(args, "--exclude="+pattern)
		}
		paths, err := g.Records(ctx, args...)
		if err != nil {
			return err
		}
		for _, path := range paths {
			named[filepath.Join(w.Path, path)] = true
		}
	}
	for _, name := range untracked {
		path := filepath.Join(w.Path, name)
		if isFolder(path) && deps.IsInstalled(path) {
			continue
		}
		if _, err := prune(path, named); err != nil {
			return fmt.Errorf("delete what the last check left: %w", err)
		}
	}
	return nil
}

// prune deletes a path, but for the tagged caches and named paths in it, and reports whether it had any.
func prune(path string, named map[string]bool) (kept bool, err error) {
	if named[path] {
		return true, nil
	}
	if !isFolder(path) {
		return false, os.RemoveAll(path)
	}
	if deps.IsTagged(path) {
		return true, nil
	}
	_ = os.Chmod(path, 0o755) // it may be read-only. If it stays so, deleting from it says why
	names, err := fsutil.List(path)
	if err != nil {
		return false, err
	}
	for _, name := range names {
		keptBelow, err := prune(filepath.Join(path, name), named)
		if err != nil {
			return false, err
		}
		kept = kept || keptBelow
	}
	if kept {
		return true, nil
	}
	return false, os.Remove(path)
}

func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}
