package checkpoint

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/snapshot"
)

// A filter may store less than a file holds, as one that strips a notebook does, or store it where git gc and git lfs prune
// do not see that it is wanted. So the bytes of such a file are kept beside its checkpoint, named for its blob and its path.
// They stay out of the object store, from which a push could take what git-crypt is meant to hide.

func originalPath(w *git.Worktree, entry git.Entry) string {
	return filepath.Join(w.GitDir, "fl-originals", fmt.Sprintf("%s-%.8x", entry.Object, sha256.Sum256([]byte(entry.Path))))
}

// saveOriginals keeps a copy of each of a snapshot's files that differs in another tree, and whose blob is not its bytes.
func saveOriginals(ctx context.Context, s *snapshot.Snapshot, other string) error {
	differences, err := s.Repo.Git().Differences(ctx, s.Tree, other)
	if err != nil {
		return err
	}
	return KeepOriginals(s, differences)
}

// KeepOriginals keeps a copy of each file that is about to change from how a snapshot has it, if its blob is not its bytes.
func KeepOriginals(s *snapshot.Snapshot, changes []git.Difference) error {
	for _, d := range changes {
		if !isFiltered(s, d.Old) {
			continue
		}
		if err := saveOriginal(s.Worktree, d.Old); err != nil {
			return fmt.Errorf("keep a copy of %s: %w", d.Old.Path, err)
		}
	}
	return nil
}

// isFiltered reports whether an entry's file is as the snapshot found it, and yet has other bytes than its blob.
func isFiltered(s *snapshot.Snapshot, entry git.Entry) bool {
	file := filepath.Join(s.Worktree.Path, entry.Path)
	info, err := os.Lstat(file)
	if err != nil || !entry.IsFile() || !info.Mode().IsRegular() {
		return false
	}
	if fsutil.ChangeTime(info).After(s.Taken) {
		return false
	}
	return !git.IsBlob(file, info.Size(), entry.Object)
}

// saveOriginal copies an entry's file. The copy gets its name only once it is whole.
func saveOriginal(w *git.Worktree, entry git.Entry) error {
	original := originalPath(w, entry)
	partial := original + ".part"
	if err := os.MkdirAll(filepath.Dir(original), 0o700); err != nil {
		return err
	}
	if err := os.RemoveAll(partial); err != nil {
		return err
	}
	if err := fsutil.Clone(filepath.Join(w.Path, entry.Path), partial, 0o600); err != nil {
		return err
	}
	return os.Rename(partial, original)
}

// writeOriginal puts a kept file in a worktree that has none at its path.
func writeOriginal(w *git.Worktree, entry git.Entry) error {
	file := filepath.Join(w.Path, entry.Path)
	mode := os.FileMode(0o666)
	if entry.Mode == git.ModeProgram {
		mode = 0o777
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	return fsutil.Clone(originalPath(w, entry), file, mode)
}
