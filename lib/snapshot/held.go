package snapshot

import (
	"slices"
	"strings"
)

// Some files are in a worktree without anybody having meant them for history. They are held back: no snapshot has them,
// so they never reach the object store. Adding one to git says that it is meant.
//
// holdrules.go decides which files are held back, and admit.go has the exceptions.

// heldFile is a file that is held back.
type heldFile struct {
	path         string
	folder       string // the folder that is held as a whole for it, with a slash, or ""
	tracked      bool   // it is an edit: under skip-worktree, or of a submodule that was never brought up to date
	skipWorktree bool
}

// Held returns the paths that are held back. A dependency folder stands for all that is in it, and ends in a slash.
func (f Files) Held() []string {
	paths := []string{}
	lastFolder := ""
	for _, file := range f.held {
		if file.folder == "" {
			paths = append(paths, file.path)
		} else if file.folder != lastFolder { // a folder may have thousands of files
			paths = append(paths, file.folder)
			lastFolder = file.folder
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// HeldWork returns the held paths that may be somebody's work: all but dependency folders, submodules and links.
func (s *Snapshot) HeldWork() []string {
	return slices.DeleteFunc(s.Held(), func(file string) bool {
		return strings.HasSuffix(file, "/") || slices.Contains(s.Submodules, file) || linksOutside(s.Worktree.Path, file)
	})
}

// HiddenEdits returns the held paths that are edits under skip-worktree.
func (f Files) HiddenEdits() []string {
	var paths []string
	for _, file := range f.held {
		if file.skipWorktree {
			paths = append(paths, file.path)
		}
	}
	return paths
}

// heldTracked returns the tracked paths that count as the index has them, whatever is on disk.
func (f Files) heldTracked() []string {
	paths := slices.Clone(f.behindHeldLink)
	for _, file := range f.held {
		if file.tracked {
			paths = append(paths, file.path)
		}
	}
	return paths
}
