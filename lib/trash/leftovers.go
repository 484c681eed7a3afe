package trash

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"fl/lib/deps"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/hold"
	"fl/lib/state"
)

// A shell or an editor that was in a worktree is in its trash afterwards, and goes on writing there.
// So the trash is looked at again before anything in it is deleted.

// isLate reports whether a file in the trash has been written since the removal last looked.
func isLate(step *state.Step, file fs.FileInfo) bool {
	return fsutil.ChangeTime(file).After(cmp.Or(step.Removal.Inspected, step.Time))
}

// holdsLateWork reports whether a removal's trash has a file that was written late, or a mount. Doubt means that it has.
func holdsLateWork(step *state.Step) (found bool) {
	if step.Removal.Trash == "" {
		return false
	}
	_ = filepath.WalkDir(step.Removal.Trash, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			found = !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) // the last cannot be deleted either
		case entry.IsDir() && !fsutil.SameMount(filepath.Dir(path), path):
			found = true
		case entry.IsDir() && (deps.IsInstalled(path) || deps.IsGenerated(path)): // stores of packages link to their files, which changes them
			return fs.SkipDir
		case entry.Type().IsRegular():
			info, err := entry.Info()
			found = err == nil && isLate(step, info)
		}
		if found {
			return fs.SkipAll
		}
		return nil
	})
	return found
}

// dropCaches deletes a removal's caches, and reports whether one must stay for good, since it holds a repository or a mount.
// One that was edited by hand stays for as long as the rest of the trash.
func dropCaches(store state.Store, step *state.Step) (precious bool, err error) {
	for _, cache := range step.Removal.Caches {
		dir := filepath.Join(step.Removal.Trash, cache)
		switch edited, foreign := inspectCache(dir, installedAt(store, step, dir)); {
		case foreign:
			precious = true
		case !edited:
			err = errors.Join(err, fsutil.RemoveTree(dir))
		}
	}
	return precious, err
}

// installedAt returns when a package manager last filled a folder, or the zero time if there is no telling.
func installedAt(store state.Store, step *state.Step, dir string) (last time.Time) {
	if filepath.Base(dir) != "node_modules" {
		return last
	}
	signs := []string{hold.PreparedFile(store, step.Task.ID)}
	for _, name := range []string{".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml"} {
		signs = append(signs, filepath.Join(dir, name))
	}
	for _, sign := range signs {
		if info, err := os.Stat(sign); err == nil && info.ModTime().After(last) {
			last = info.ModTime()
		}
	}
	return last
}

func inspectCache(dir string, installed time.Time) (edited, foreign bool) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		switch {
		case entry == nil: // it is not there
		case entry.Name() == ".git", entry.IsDir() && !fsutil.SameMount(filepath.Dir(path), path):
			foreign = true
			return fs.SkipAll
		case entry.Type().IsRegular() && !installed.IsZero() && !strings.HasPrefix(path, dir+"/."): // tools keep their own caches in dot folders
			if info, _ := entry.Info(); info != nil && info.ModTime().After(installed) {
				edited = true
			}
		}
		return nil
	})
	return edited, foreign
}

// dropIgnored deletes all in a removal's trash that its snapshot does not have. What stays after shedding is only
// what git cannot give back byte for byte.
func dropIgnored(ctx context.Context, repo *git.Repo, step *state.Step) error {
	root := step.Removal.Trash
	if root == "" || step.Removal.Snapshot == "" {
		return nil
	}
	entries, err := repo.Git().Entries(ctx, step.Removal.Snapshot)
	if err != nil {
		return err
	}
	paths := []string{".git"}
	for _, entry := range entries {
		paths = append(paths, entry.Path)
	}
	work := fsutil.NewPathSet(paths)
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		name := strings.TrimPrefix(path, root+"/")
		if errors.Is(err, fs.ErrNotExist) || path == root || work.IsBelow(name) {
			return nil
		}
		if !work.Covers(name) {
			if err := fsutil.RemoveTree(path); err != nil {
				return err
			}
		}
		if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
}
