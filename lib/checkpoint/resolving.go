package checkpoint

import (
	"path/filepath"

	"fl/lib/fleet"
	"fl/lib/fsutil"
)

// ResolvingFile marks a merge in a task's worktree as fl's own, which it may conclude or abort.
const ResolvingFile = "fl-resolving"

// Resolving reports whether the task is in the middle of a merge that fl began.
func Resolving(t *fleet.Task) bool {
	began, _ := fsutil.Read(filepath.Join(t.Worktree.GitDir, ResolvingFile))
	merging, _ := fsutil.Read(filepath.Join(t.Worktree.GitDir, "MERGE_HEAD"))
	return len(began) > 0 && string(began) == string(merging)
}
