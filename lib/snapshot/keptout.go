package snapshot

import (
	"fmt"
	"iter"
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
func KeptOut(w *git.Worktree) []string { return slices.Sorted(readKeptOut(w)) }

func readKeptOut(w *git.Worktree) iter.Seq[string] {
	list, _ := os.ReadFile(filepath.Join(w.GitDir, keptOutFile)) // most worktrees have none
	if len(list) == 0 {
		return slices.Values([]string{})
	}
	return strings.SplitSeq(string(list), "\x00")
}

// untrackedKeptOut says of each untracked file in some records of git status whether it is kept out.
// Those are few, and the list may name every file of a node_modules, so it is neither sorted nor indexed.
func untrackedKeptOut(w *git.Worktree, records []string) map[string]bool {
	keptOut := map[string]bool{}
	for _, record := range records {
		if code, path := parseStatus(record); code == statusUntracked {
			keptOut[path] = false
		}
	}
	if len(keptOut) == 0 {
		return nil
	}
	for path := range readKeptOut(w) {
		if _, untracked := keptOut[path]; untracked {
			keptOut[path] = true
		}
	}
	return keptOut
}
