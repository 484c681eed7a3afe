package trash

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/hold"
	"fl/lib/state"
)

// cacheContent is what a cache folder turns out to hold.
type cacheContent int

const (
	toolOutput  cacheContent = iota // only what a tool can write again
	handEdits                       // it stays for as long as the rest of the trash
	repoOrMount                     // it stays for good
)

// dropCaches deletes a removal's caches, and reports whether one must stay for good.
func dropCaches(store state.Store, step *state.Step) (irreplaceable bool, err error) {
	var failures []error
	for _, cache := range step.Removal.Caches {
		dir := filepath.Join(step.Removal.Trash, cache)
		switch inspectCache(dir, installedAt(store, step, dir)) {
		case toolOutput:
			failures = append(failures, fsutil.RemoveTree(dir))
		case repoOrMount:
			irreplaceable = true
		}
	}
	return irreplaceable, errors.Join(failures...)
}

// installedAt returns when a package manager last filled a folder, or the zero time if there is no telling.
func installedAt(store state.Store, step *state.Step, dir string) time.Time {
	if filepath.Base(dir) != "node_modules" {
		return time.Time{}
	}
	stamps := []string{hold.PreparedFile(store, step.Task.ID)}
	for _, name := range []string{".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml"} {
		stamps = append(stamps, filepath.Join(dir, name))
	}
	var last time.Time
	for _, stamp := range stamps {
		info, err := os.Stat(stamp)
		if err == nil && info.ModTime().After(last) {
			last = info.ModTime()
		}
	}
	return last
}

// inspectCache looks through a cache folder. A file that is newer than the install was edited by hand.
func inspectCache(dir string, installed time.Time) cacheContent {
	content := toolOutput
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry == nil { // the folder is not there
			return nil
		}
		if entry.Name() == git.DotGit || isMountPoint(path, entry) {
			content = repoOrMount
			return fs.SkipAll
		}
		inDotFolder := strings.HasPrefix(path, dir+"/.") // where tools keep their own caches
		if installed.IsZero() || inDotFolder || !entry.Type().IsRegular() {
			return nil
		}
		info, err := entry.Info()
		if err == nil && info.ModTime().After(installed) {
			content = handEdits
		}
		return nil
	})
	return content
}
