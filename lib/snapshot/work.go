// Package snapshot says what a task's work is: as a snapshot, as counts, as a diff, and merged with its target.
// It never changes a worktree's files, its index or a branch.
//
// Start from a Work. Work.Snapshot asks git about every file, and is what a merge or a removal uses. Work.Summarise and
// Work.Show serve listings and diffs: they ask git only about what package statcache cannot show to be unchanged.
package snapshot

import (
	"context"
	"fmt"
	"slices"

	"fl/lib/fault"
	"fl/lib/fsutil"
	"fl/lib/git"
)

// Work is one task's worktree and the branch that it is to land on.
type Work struct {
	Repo     *git.Repo
	Refs     git.Refs
	Worktree *git.Worktree
	ID       string
	Target   string
	Stack    []Ancestor // the tasks that it is stacked on, its parent first
	Include  []string   // the paths that snapshots take in although they are held back
	Pushed   string     // for a pull request, what it has so far: held files that are in it stay there

	skipLargeFiles bool // its snapshots serve only for a forecast, and store no large untracked file
}

// Includes reports whether a file is at or below one of the paths that the user has asked for.
func (w Work) Includes(file string) bool {
	return slices.ContainsFunc(w.Include, func(wanted string) bool { return wanted == "." || fsutil.Within(file, wanted) })
}

// TreeOf returns a commit's tree.
func (w Work) TreeOf(ctx context.Context, commit string) (string, error) {
	tree, err := w.Repo.Git().Output(ctx, "rev-parse", "--verify", commit+"^{tree}")
	if err != nil {
		return "", fmt.Errorf("find the tree of %.12s: %w", commit, err)
	}
	return tree, nil
}

func (w Work) errNoTarget() error {
	return fault.New(fault.Failed, "the target branch %q does not exist", w.Target).
		Hint("land it on another with: fl merge --target BRANCH")
}
