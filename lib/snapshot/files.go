package snapshot

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Files is how a worktree differs from its HEAD, whatever the user's settings say. What is held back is no difference.
type Files struct {
	Dirty      bool
	Staged     bool
	Untracked  []string
	Ignored    []string // folders end in a slash
	Unresolved []string // conflicts that git still holds open
	Nested     []string // other repositories, which no snapshot can hold
	Submodules []string // those that are checked out

	changed           []string // tracked files that differ in the index or on disk
	edited            []string // those of changed that differ on disk from the index
	deleted           []string // those of changed that the index has, and the disk lacks
	editedSinceStaged []string // those of changed that differ in the index, and again on disk

	held           []heldFile
	behindHeldLink []string // tracked files whose folder a held link has replaced. Their deletion is held with it
	hasIndexFlags  bool     // the index has flags that would hide an edit
}

// Uncommitted returns the files that differ from HEAD.
func (f Files) Uncommitted() []string { return slices.Concat(f.changed, f.Unresolved, f.Untracked) }

// pathsToRescan returns the paths that a later scan must read to find the same.
func (f Files) pathsToRescan() []string {
	if !f.Dirty && len(f.held) == 0 {
		return nil
	}
	paths := f.Uncommitted()
	for _, held := range f.Held() {
		paths = append(paths, strings.TrimSuffix(held, "/"))
	}
	if len(paths) == 0 || f.hasIndexFlags {
		return everything
	}
	return namedOrEverything(paths)
}

// maxNamedPaths is how many paths git is given by name. With more it is quicker to have it look at everything.
const maxNamedPaths = 100

// everything is the paths of a whole worktree.
var everything = []string{"."}

func isEverything(paths []string) bool { return slices.Equal(paths, everything) }

// namedOrEverything returns paths if git can be given them by name and they can be cached as JSON, and otherwise everything.
func namedOrEverything(paths []string) []string {
	if len(paths) > maxNamedPaths {
		return everything
	}
	for _, path := range paths {
		if path == "." || strings.ContainsRune(path, utf8.RuneError) {
			return everything
		}
	}
	return paths
}
