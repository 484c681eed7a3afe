package spare

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/layout"
	"fl/lib/state"
)

// spare is one part of a repository's spare. Each has a folder and a lock of its own, so neither waits for the other.
type spare struct {
	*git.Repo
	name string
}

const (
	checkoutPart = "spare"
	includedPart = "spare-included"
)

// What a part's folder holds.
const (
	ready       = "ready" // written last: what the files are of, and under which conditions they were made
	filesFolder = "files"
	away        = "away" // a link to the folder that has filesFolder, if worktrees are on another mount
)

const blockSize = 4096

func (s spare) path(name string) string { return s.Private(s.name, name) }

func (s spare) files() string {
	if dir, err := os.Readlink(s.path(away)); err == nil {
		return filepath.Join(dir, filesFolder)
	}
	return s.path(filesFolder)
}

func (s spare) lock(ctx context.Context, limit time.Duration) (unlock func(), err error) {
	if !fsutil.Exists(s.Common) {
		return nil, os.ErrNotExist
	}
	return state.Lock(ctx, s.Private(s.name+".lock"), limit)
}

// makeUnlessReady empties the part and calls fill, under the part's lock, unless the part is ready.
func (s spare) makeUnlessReady(ctx context.Context, fill func() error) error {
	unlock, err := s.lock(ctx, 0)
	if err != nil {
		return nil //nolint:nilerr // another fl is making or taking it
	}
	defer unlock()
	if fsutil.Exists(s.path(ready)) {
		return nil
	}
	if err := s.clear(); err != nil {
		return err
	}
	return fill()
}

// makeRoom makes the empty folder for the files, inside one that only the user may enter, and reports whether it did.
// It does not if the disk has no room to spare, or if the files could not be moved into a worktree like model.
func (s spare) makeRoom(ctx context.Context, places layout.Folders, model *git.Worktree, size uint64) (made bool, err error) {
	var disk unix.Statfs_t
	if unix.Statfs(model.Path, &disk) != nil || disk.Bavail*uint64(disk.Bsize) <= 10*size {
		return false, nil //nolint:nilerr // the model has been removed
	}
	if err := s.makeFolders(ctx, places, model); err != nil {
		return false, errors.Join(fmt.Errorf("make room for the spare: %w", err), s.clear())
	}
	if !s.fits(model.Path) {
		return false, s.clear()
	}
	return true, nil
}

func (s spare) makeFolders(ctx context.Context, places layout.Folders, model *git.Worktree) error {
	if err := os.MkdirAll(s.path(""), 0o700); err != nil {
		return err
	}
	if !fsutil.SameMount(s.Common, model.Path) {
		dir := places.Side(s.name)
		if err := os.Symlink(dir, s.path(away)); err != nil { // first, so that whatever is made there can be found
			return err
		}
		if err := layout.MakeRoom(ctx, s.Repo, dir); err != nil {
			return err
		}
		if err := fsutil.RemoveTree(s.files()); err != nil { // an earlier clone at this path may have left some
			return err
		}
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	return os.Mkdir(s.files(), 0o777)
}

// fits reports whether the files can be moved into a worktree, and would have been made just so there.
func (s spare) fits(worktree string) bool {
	return sameKind(s.files(), worktree) && fsutil.SameMount(s.files(), worktree)
}

// sameKind reports whether two new folders got the same mode and group, as they do under one umask.
func sameKind(a, b string) bool {
	var first, second unix.Stat_t
	return unix.Lstat(a, &first) == nil && unix.Stat(b, &second) == nil && first.Mode == second.Mode && first.Gid == second.Gid
}

// clear deletes the part. The caller holds its lock.
func (s spare) clear() error {
	if err := os.RemoveAll(s.path(ready)); err != nil {
		return err
	}
	if err := fsutil.RemoveTree(s.files()); err != nil {
		return err
	}
	if dir, err := os.Readlink(s.path(away)); err == nil {
		_ = unix.Rmdir(dir) // whatever else is in it is not fl's
		layout.DropEmptyParents(s.Repo, dir)
	}
	return fsutil.RemoveTree(s.path(""))
}

// Drop deletes the parts of the spare that are older than age, and reports whether there was one to delete.
func Drop(ctx context.Context, repo *git.Repo, age time.Duration) (dropped bool, err error) {
	var failures []error
	for _, name := range []string{checkoutPart, includedPart} {
		wasReady, err := spare{Repo: repo, name: name}.drop(ctx, age)
		dropped = dropped || wasReady
		failures = append(failures, err)
	}
	return dropped, errors.Join(failures...)
}

func (s spare) drop(ctx context.Context, age time.Duration) (wasReady bool, err error) {
	if info, err := os.Stat(s.path("")); err != nil || time.Since(info.ModTime()) < age {
		return false, nil //nolint:nilerr // there is none
	}
	unlock, err := s.lock(ctx, time.Minute)
	if err != nil {
		return false, err
	}
	defer unlock()
	wasReady = fsutil.Exists(s.path(ready))
	return wasReady, s.clear()
}
