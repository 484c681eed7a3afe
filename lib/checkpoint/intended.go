package checkpoint

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"fl/lib/git"
)

// No tree records what git add -N has marked, and a reset drops the mark. So it is read beforehand, and made again.

// IntendedFiles returns the files on disk that git add -N has marked.
func IntendedFiles(ctx context.Context, w *git.Worktree) ([]string, error) {
	files, err := w.Git().Shielded().Hookless().Records(ctx, "diff-files", "-z", "--name-only", "--no-renames", "--diff-filter=A")
	if err != nil {
		return nil, fmt.Errorf("list the files of %s that are intended to be added: %w", w.Path, err)
	}
	return files, nil
}

// IntendToAdd marks those of the files that are still on disk, as git add -N does. One that the index has stays as it is.
func IntendToAdd(ctx context.Context, w *git.Worktree, files []string) error {
	present := slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		_, err := os.Lstat(filepath.Join(w.Path, file))
		return err != nil
	})
	if len(present) == 0 {
		return nil
	}
	g := w.Git().Shielded().Hookless().Literal().FeedPaths(present)
	if err := g.Retrying(ctx, "add", "--intent-to-add", "--force", "--pathspec-from-file=-", "--pathspec-file-nul"); err != nil {
		return fmt.Errorf("mark the files of %s that are intended to be added: %w", w.Path, err)
	}
	return nil
}
