package fsutil

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// SameMount reports whether a rename could move something from one folder to the other. Two mounts of one filesystem
// have the same device, but Linux refuses a rename between them before it looks for the file.
func SameMount(a, b string) bool {
	const absent = "/.fl-no-such-file"
	return SameDevice(a, b) && !errors.Is(syscall.Rename(a+absent, b+absent), syscall.EXDEV)
}

// RemoveTree is os.RemoveAll for trees with read-only folders too, such as Go's module cache.
// It deletes nothing if a folder is mounted in the tree, since what that holds lives elsewhere.
func RemoveTree(top string) error {
	err := filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil //nolint:nilerr // RemoveAll reports what matters
		}
		if info, err := entry.Info(); err == nil && info.Mode().Perm()&0o700 != 0o700 {
			_ = os.Chmod(path, 0o700) // likewise
		}
		if Exists(path+"/.") && !SameMount(filepath.Dir(path), path) {
			return fmt.Errorf("%s is a mount point: unmount it first", path)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return os.RemoveAll(top)
}
