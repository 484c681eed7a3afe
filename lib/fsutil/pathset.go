package fsutil

import (
	"path"
	"strings"
)

// PathSet answers questions about many relative paths, each in a time that does not grow with their number.
type PathSet struct {
	paths   map[string]bool
	parents map[string]bool // every folder above one of the paths
}

// NewPathSet takes files, and folders with or without a final slash.
func NewPathSet(paths []string) PathSet {
	set := PathSet{paths: map[string]bool{}, parents: map[string]bool{}}
	for _, p := range paths {
		p = strings.TrimSuffix(p, "/")
		set.paths[p] = true
		for dir := path.Dir(p); dir != "." && !set.parents[dir]; dir = path.Dir(dir) {
			set.parents[dir] = true
		}
	}
	return set
}

// Covers reports whether a path is in the set, or in one of its folders.
func (s PathSet) Covers(p string) bool {
	for p = strings.TrimSuffix(p, "/"); p != "."; p = path.Dir(p) {
		if s.paths[p] {
			return true
		}
	}
	return false
}

// IsBelow reports whether any path of the set is below a folder.
func (s PathSet) IsBelow(dir string) bool { return s.parents[dir] }
