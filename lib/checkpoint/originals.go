package checkpoint

import (
	"context"
	"crypto/sha256"
	"errors"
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

// saveOriginals keeps those of a snapshot's files that another tree has otherwise, and whose blobs are not their bytes.
func saveOriginals(ctx context.Context, s *snapshot.Snapshot, other string) error {
	differences, err := s.Repo.Git().Differences(ctx, other, s.Tree)
	if err != nil {
		return err
	}
	for _, d := range differences {
		file := filepath.Join(s.Worktree.Path, d.New.Path)
		info, err := os.Lstat(file)
		if err != nil || !d.New.IsFile() || !info.Mode().IsRegular() || fsutil.ChangeTime(info).After(s.Taken) {
			continue
		}
		if git.IsBlob(file, info.Size(), d.New.Object) {
			continue
		}
		original := originalPath(s.Worktree, d.New)
		partial := original + ".part"
		err = errors.Join(os.MkdirAll(filepath.Dir(original), 0o700), os.RemoveAll(partial))
		if err == nil {
			err = fsutil.Clone(file, partial, 0o600)
		}
		if err == nil {
			err = os.Rename(partial, original)
		}
		if err != nil {
			return fmt.Errorf("keep a copy of %s: %w", d.New.Path, err)
		}
	}
	return nil
}

// writeOriginal puts a kept file in a worktree that has none at its path.
func writeOriginal(w *git.Worktree, entry git.Entry) error {
	file, mode := filepath.Join(w.Path, entry.Path), os.FileMode(0o666)
	if entry.Mode == git.ModeProgram {
		mode = 0o777
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	return fsutil.Clone(originalPath(w, entry), file, mode)
}
