package layout

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"fl/lib/fsutil"
	"fl/lib/git"
)

// MakeRoom makes the folders above a checkout that is to be at path, and keeps it out of the repository's git status.
func MakeRoom(ctx context.Context, repo *git.Repo, path string) error {
	if err := makeFolder(repo, filepath.Dir(path)); err != nil {
		return fmt.Errorf("make the folder for %s: %w", path, err)
	}
	return ignore(ctx, repo, fsutil.RealName(path))
}

// makeFolder is os.MkdirAll that notes each folder that it makes.
func makeFolder(repo *git.Repo, dir string) error {
	if fsutil.Exists(dir) {
		return nil
	}
	if err := makeFolder(repo, filepath.Dir(dir)); err != nil {
		return err
	}
	err := os.Mkdir(dir, 0o777)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	_ = fsutil.Replace(madeMark(repo, dir), nil) // without it the folder only stays
	return nil
}

// madeMark is a file that exists if fl made a folder, and did not find it there. These names are stored data.
func madeMark(repo *git.Repo, dir string) string {
	if dir == usualDir(repo) {
		return repo.Private("made-worktree-dir")
	}
	return repo.Private(fmt.Sprintf("made-%.8x", sha256.Sum256([]byte(fsutil.RealName(dir)))))
}

// DropEmptyParents deletes the folders above a checkout that has gone, as far as fl made them and they are empty.
func DropEmptyParents(repo *git.Repo, path string) {
	dropLoneIgnoreFile(filepath.Dir(path))
	for dir := filepath.Dir(path); ; dir = filepath.Dir(dir) {
		mark := madeMark(repo, dir)
		if !fsutil.Exists(mark) || syscall.Rmdir(dir) != nil {
			return
		}
		_ = os.Remove(mark) // the folder has gone either way
	}
}
