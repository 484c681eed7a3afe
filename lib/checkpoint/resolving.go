package checkpoint

import (
	"os"
	"path/filepath"
	"strings"

	"fl/lib/fsutil"
	"fl/lib/git"
)

// A rewind refuses a worktree that is in the middle of a merge, unless fl began that merge to hand a conflict back to
// the agent. So such a merge is marked, by a file that names the commit being merged.

func resolvingFile(w *git.Worktree) string { return filepath.Join(w.GitDir, "fl-resolving") }

// MarkResolving notes that the merge of a commit into the worktree, which is about to begin, is fl's to conclude or abort.
func MarkResolving(w *git.Worktree, commit string) error {
	return os.WriteFile(resolvingFile(w), []byte(commit+"\n"), 0o666)
}

// IsResolving reports whether the worktree is in the middle of a merge that fl began.
func IsResolving(w *git.Worktree) bool {
	content, _ := fsutil.Read(resolvingFile(w)) // most worktrees have no mark
	marked := strings.TrimSuffix(string(content), "\n")
	return marked != "" && marked == w.MergeHead()
}
