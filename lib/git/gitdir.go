package git

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"fl/lib/fsutil"
)

// This file names the files that git keeps in a git directory, for packages that must not know its layout.

// LinkedGitDir returns where the git directory of a linked worktree with that name belongs.
func (r *Repo) LinkedGitDir(name string) string { return filepath.Join(r.Common, "worktrees", name) }

// LFSObjectDir returns the folder in which Git LFS stores the content of the repository's large files.
func (r *Repo) LFSObjectDir(ctx context.Context) string {
	settings, _ := r.Config(ctx) // the usual place serves
	storage := cmp.Or(settings["lfs.storage"], "lfs")
	if !filepath.IsAbs(storage) {
		storage = filepath.Join(r.Common, storage)
	}
	return filepath.Join(storage, "objects")
}

// MergeHead returns the commits that are being merged into the worktree, one a line, or "". It runs no git.
func (w *Worktree) MergeHead() string { return line(w.GitDir, "MERGE_HEAD") }

// OperationHeads returns the commits that a half-done merge, cherry-pick or rebase refers to.
func (w *Worktree) OperationHeads(ctx context.Context) ([]string, error) {
	return w.Admin().Lines(ctx, "rev-list", "--no-walk", "--ignore-missing",
		"MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD", "ORIG_HEAD", "--")
}

// IndexLockFile returns the path of the file that git makes while it changes the worktree's index.
func (w *Worktree) IndexLockFile() string { return w.IndexFile() + ".lock" }

// IndexIsLocked reports whether a git is changing the worktree's index, or was killed while it did.
func (w *Worktree) IndexIsLocked() bool { return fsutil.Exists(w.IndexLockFile()) }

// IsIndexLockHeld reports whether Retrying failed because another git holds the lock on the index.
func IsIndexLockHeld(err error) bool {
	return IsLockHeld(err) && strings.Contains(err.Error(), "index.lock")
}
