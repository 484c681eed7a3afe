package task

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/lookup"
)

// TakenPaths returns the paths of the tasks, and of the repository's other worktrees.
// A path counts even if it is gone from the disk, since it may come back.
func TakenPaths(ctx context.Context, repo *git.Repo, tasks []*fleet.Task) ([]string, error) {
	var paths []string
	for _, t := range tasks {
		if !t.Removed {
			paths = append(paths, t.Path)
		}
	}
	linked, err := repo.Linked(ctx)
	if err != nil {
		return paths, fmt.Errorf("list the worktrees of %s: %w", repo.Root, err)
	}
	for _, w := range linked {
		paths = append(paths, w.Path)
	}
	return paths, nil
}

// FreePath returns a path in dir for the worktree of a task of that name. In any letter case, the path neither
// exists nor is among those that are taken.
func FreePath(dir, name string, taken []string) string {
	entries, _ := fsutil.List(dir)               // git reports a folder that cannot be used
	resolvedDir, _ := filepath.EvalSymlinks(dir) // the folder need not exist yet
	for _, path := range taken {
		parent := filepath.Dir(path)
		if parent == dir || parent == resolvedDir {
			entries = append(entries, filepath.Base(path))
		}
	}
	isTaken := func(candidate string) bool {
		return slices.ContainsFunc(entries, func(entry string) bool { return strings.EqualFold(entry, candidate) })
	}
	folder := lookup.Unique(strings.ReplaceAll(name, "/", "-"), isTaken)
	return filepath.Join(dir, folder)
}
