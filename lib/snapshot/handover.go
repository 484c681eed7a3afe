package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"fl/lib/fsutil"
	"fl/lib/lookup"
)

// To hand work over is to land it, or to push it to a pull request. A task that goes on afterwards still holds that work,
// often uncommitted. A stash, a reset or a clean drops it from the worktree, and the next hand-over would then take it back.
// By the files alone that cannot be told from an edit, so each hand-over notes what Dropped needs in order to tell.

// Recipient is who gets a task's work. Each has a file of that name in the worktree's git directory.
type Recipient string

// The recipients.
const (
	ToTarget      Recipient = "fl-landed"
	ToPullRequest Recipient = "fl-pushed"
)

// handOver is how a worktree stood when its work was last handed over.
type handOver struct {
	Commit       string `json:"commit"`
	Head         string `json:"head"`
	ReflogLength int    `json:"moves"`
	Stash        string `json:"stash,omitempty"`
	HasSentinel  bool   `json:"tripwire,omitempty"`
}

// cleanSentinel is an empty folder in a worktree. Git neither shows nor commits one, but git clean -d deletes it,
// and a clean leaves no other trace.
const cleanSentinel = ".fl-landed"

func (s *Snapshot) handOverFile(to Recipient) string {
	return filepath.Join(s.Worktree.GitDir, string(to))
}

// NoteHandOver records that the snapshot has been handed over as commit, and that the task goes on.
func (s *Snapshot) NoteHandOver(ctx context.Context, to Recipient, commit string) error {
	g := s.Worktree.Admin()
	stash, err := g.Resolve(ctx, "refs/stash")
	if err != nil {
		return fmt.Errorf("read the stash: %w", err)
	}
	note := handOver{Commit: commit, Head: s.Head, ReflogLength: len(g.Reflog(ctx, "HEAD", "%H")), Stash: stash}
	if len(s.Untracked) > 0 {
		err := os.Mkdir(filepath.Join(s.Worktree.Path, cleanSentinel), 0o777)
		note.HasSentinel = err == nil || errors.Is(err, fs.ErrExist)
	}
	return fsutil.WriteJSON(s.handOverFile(to), note)
}

// ForgetHandOver clears away what NoteHandOver has left in the worktree at dir, once the hand-over has been undone.
func ForgetHandOver(dir string) {
	_ = syscall.Rmdir(filepath.Join(dir, cleanSentinel)) // it need not be there
}

// wasCleanedSince reports whether git clean has certainly run since a hand-over.
func (s *Snapshot) wasCleanedSince(note handOver) bool {
	return note.HasSentinel && !fsutil.Exists(filepath.Join(s.Worktree.Path, cleanSentinel))
}

// wasResetSince reports whether HEAD's reflog shows a reset, a switch or a whole stash since a hand-over.
// If the reflog has expired there is no telling, and it reports true.
func (s *Snapshot) wasResetSince(ctx context.Context, note handOver) bool {
	subjects := s.Worktree.Admin().Reflog(ctx, "HEAD", "%gs:") // an entry may have no subject, and must not give an empty line
	if len(subjects) < note.ReflogLength {
		return true
	}
	return slices.ContainsFunc(subjects[:len(subjects)-note.ReflogLength], func(subject string) bool {
		action, _, _ := strings.Cut(subject, ":")
		return action == "reset" || action == "checkout" || action == "fl rewind"
	})
}

// stashedSince returns the files in the stashes that were made on the task's branch since a hand-over, and are still there.
func (s *Snapshot) stashedSince(ctx context.Context, note handOver) map[string]bool {
	g := s.Worktree.Admin()
	var files []string
	for _, entry := range g.Reflog(ctx, "refs/stash", "%H %gs") {
		stash, subject, _ := strings.Cut(entry, " ")
		if stash == note.Stash {
			break
		}
		if !strings.Contains(subject, "n "+s.Worktree.Branch+": ") { // after "WIP on" or "On"
			continue
		}
		edited, _ := g.Records(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", stash+"^", stash)
		untracked, _ := g.Records(ctx, "ls-tree", "-r", "-z", "--name-only", "--full-tree", stash+"^3") // only git stash -u makes that
		files = slices.Concat(files, edited, untracked)
	}
	return lookup.Set(files)
}
