package rebase

import (
	"context"
	"os"
	"path/filepath"

	"fl/lib/fsutil"
	"fl/lib/git"
)

// mergeCommits returns the tree of a merge. Files that conflict are taken from the tree resolved, if there is one.
func mergeCommits(ctx context.Context, g git.Git, ours, theirs, resolved string) (string, error) {
	tree, conflicts, err := g.Merge(ctx, ours, theirs)
	if err != nil || len(conflicts) == 0 {
		return tree, err
	}
	if resolved == "" {
		return "", &Conflict{Files: conflicts}
	}
	return takeFiles(ctx, g, tree, resolved, append(conflicts, movedAside(conflicts, ours, theirs)...))
}

// movedAside returns the names to which git may have moved files that were in the way of a folder.
func movedAside(files []string, ours, theirs string) []string {
	var names []string
	for _, file := range files {
		names = append(names, file+"~"+ours, file+"~"+theirs)
	}
	return names
}

// mergeTrees is mergeCommits for three trees. Before git 2.40, merge-tree cannot be told the base.
func mergeTrees(ctx context.Context, g git.Git, base, ours, theirs, resolved string) (string, error) {
	root, err := g.InternalCommit(ctx, "Base", base+"^{tree}")
	if err != nil {
		return "", err
	}
	left, err := g.InternalCommit(ctx, "Ours", ours+"^{tree}", root)
	if err != nil {
		return "", err
	}
	right, err := g.InternalCommit(ctx, "Theirs", theirs+"^{tree}", root)
	if err != nil {
		return "", err
	}
	return mergeCommits(ctx, g, left, right, resolved)
}

// takeFiles returns a tree with some paths as another tree has them.
func takeFiles(ctx context.Context, g git.Git, tree, from string, paths []string) (string, error) {
	if len(paths) == 0 {
		return tree, nil
	}
	differences, err := g.Differences(ctx, tree, from)
	if err != nil {
		return "", err
	}
	wanted := fsutil.NewPathSet(paths)
	var entries []git.Entry
	for _, d := range differences {
		if wanted.Covers(d.New.Path) {
			entries = append(entries, d.New)
		}
	}
	return withEntries(ctx, g, tree, entries)
}

// withEntries returns a tree with some entries set.
func withEntries(ctx context.Context, g git.Git, tree string, entries []git.Entry) (string, error) {
	if len(entries) == 0 {
		return tree, nil
	}
	dir, err := os.MkdirTemp("", "fl-index")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	g = g.Hookless().Index(filepath.Join(dir, "index")).Config("core.splitIndex=false", "core.sparseCheckout=false")
	if err := g.Run(ctx, "read-tree", tree); err != nil {
		return "", err
	}
	if err := g.SetEntries(ctx, entries); err != nil {
		return "", err
	}
	return g.Output(ctx, "write-tree")
}
