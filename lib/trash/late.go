package trash

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"

	"fl/lib/deps"
	"fl/lib/fsutil"
	"fl/lib/state"
)

// A shell or an editor that was in a worktree is in its trash afterwards, and goes on writing there.
// So the trash is looked at again before anything in it is deleted.

// isLate reports whether a file in the trash has been written since the removal last inspected the worktree.
func isLate(step *state.Step, file fs.FileInfo) bool {
	inspected := cmp.Or(step.Removal.Inspected, step.Time)
	return fsutil.ChangeTime(file).After(inspected)
}

// holdsLateWork reports whether a removal's trash has a file that was written late, or a mount. Doubt means that it has.
func holdsLateWork(step *state.Step) bool {
	if step.Removal.Trash == "" {
		return false
	}
	errFound := errors.New("found late work")
	err := filepath.WalkDir(step.Removal.Trash, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission): // what cannot be read cannot be deleted either
			return nil
		case err != nil:
			return err
		case isMountPoint(path, entry):
			return errFound
		case entry.IsDir():
			if deps.IsInstalled(path) || deps.IsGenerated(path) { // stores of packages link to their files, which changes them
				return fs.SkipDir
			}
		case entry.Type().IsRegular():
			info, err := entry.Info()
			if err == nil && isLate(step, info) {
				return errFound
			}
		}
		return nil
	})
	return err != nil
}

func isMountPoint(path string, entry fs.DirEntry) bool {
	return entry.IsDir() && !fsutil.SameMount(filepath.Dir(path), path)
}
