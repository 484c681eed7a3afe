package snapshot

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fl/lib/fsutil"
	"fl/lib/git"
)

// keptOutFile lists, in a worktree's git directory, the files that KeepOut was given.
const keptOutFile = "fl-kept-out"

// KeepOut sets the files, such as secrets, that snapshots leave out even if they stop being ignored.
// Only adding them to git brings them in.
func KeepOut(w *git.Worktree, files []string) error {
	if err := fsutil.Replace(filepath.Join(w.GitDir, keptOutFile), []byte(strings.Join(files, "\x00"))); err != nil {
		return fmt.Errorf("record the files to keep out of snapshots: %w", err)
	}
	return nil
}

// KeptOut returns the files that KeepOut was last given, sorted.
func KeptOut(w *git.Worktree) []string {
	list, _ := os.ReadFile(filepath.Join(w.GitDir, keptOutFile)) // most worktrees have none
	return slices.Sorted(strings.FieldsFuncSeq(string(list), func(r rune) bool { return r == 0 }))
}
