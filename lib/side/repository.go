package side

import (
	"context"
	"fmt"
	"os"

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
	w := git.Standalone(r.dir)
	if err := os.MkdirAll(r.dir, 0o777); err != nil {
		return nil, err
	}
	if err := w.ClearGitDir(keepClones); err != nil {
		return nil, fmt.Errorf("clear %s: %w", w.GitDir, err)
	}
	return w, w.Borrow(ctx, r.stores, r.branch, r.head)
}
