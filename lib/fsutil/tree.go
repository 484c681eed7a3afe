package fsutil

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// RemoveTree is os.RemoveAll for trees with read-only folders too, such as Go's module cache.
// It deletes nothing if a folder is mounted in the tree, since what that holds lives elsewhere.
func RemoveTree(top string) error {
	err := filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil //nolint:nilerr // RemoveAll reports what matters
		}
		makeAccessible(path, entry)
		if isMountPoint(path) {
			return fmt.Errorf("%s is a mount point: unmount it first", path)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return os.RemoveAll(top)
}

// makeAccessible gives the owner of a folder the right to list and to empty it.
func makeAccessible(dir string, entry fs.DirEntry) {
	info, err := entry.Info()
	if err == nil && info.Mode().Perm()&0o700 != 0o700 {
		_ = os.Chmod(dir, 0o700) // RemoveAll reports what matters
	}
}

func isMountPoint(dir string) bool {
	canEnter := Exists(dir + "/.")
	return canEnter && !SameMount(filepath.Dir(dir), dir)
}
