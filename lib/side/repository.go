package side

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"fl/lib/fsutil"
	"fl/lib/git"
)

// repository is a side checkout, or a submodule in one.
type repository struct {
	dir        string
	stores     []string // the git directories whose objects it borrows. The first gives its settings and refs too
	branch     string   // "" for a detached HEAD
	head, tree string
}

// create gives the repository a new git directory. Of the old one only the index stays, which says what need not be
// written again, and if keepClones is set the submodules that git has cloned.
func (r repository) create(ctx context.Context, keepClones bool) (*git.Worktree, error) {
	w := &git.Worktree{Path: r.dir, GitDir: filepath.Join(r.dir, ".git")}
	if err := os.MkdirAll(r.dir, 0o777); err != nil {
		return nil, err
	}
	if err := emptyGitDir(w.GitDir, keepClones); err != nil {
		return nil, fmt.Errorf("clear %s: %w", w.GitDir, err)
	}
	return w, w.Borrow(ctx, r.stores, r.branch, r.head)
}

func emptyGitDir(gitDir string, keepClones bool) error {
	if info, err := os.Lstat(gitDir); err != nil || !info.IsDir() {
		return os.RemoveAll(gitDir)
	}
	entries, err := os.ReadDir(gitDir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		isIndex := entry.Name() == "index" && entry.Type().IsRegular()
		isClones := entry.Name() == "modules" && keepClones
		if isIndex || isClones {
			continue
		}
		if err := fsutil.RemoveTree(filepath.Join(gitDir, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}
