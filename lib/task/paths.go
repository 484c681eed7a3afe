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

// FreePath returns the path that pathOf gives for a word, with a number added to the word if need be.
// In any letter case, the path neither exists nor is among those that are taken.
func FreePath(word string, pathOf func(word string) string, taken []string) string {
	return pathOf(lookup.Unique(word, func(candidate string) bool { return isPathTaken(pathOf(candidate), taken) }))
}

func isPathTaken(path string, taken []string) bool {
	dir := filepath.Dir(path)
	entries, _ := fsutil.List(dir) // git reports a folder that cannot be used
	resolvedDir := fsutil.RealName(dir)
	for _, other := range taken {
		parent := filepath.Dir(other)
		if parent == dir || parent == resolvedDir {
			entries = append(entries, filepath.Base(other))
		}
	}
	return slices.ContainsFunc(entries, func(entry string) bool { return strings.EqualFold(entry, filepath.Base(path)) })
}
