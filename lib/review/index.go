package review

import (
	"crypto/sha1"
	"encoding/hex"
	"os"
	"path"
	"slices"

	"golang.org/x/sys/unix"

	"fl/lib/git"
)

// index is what git remembers of a worktree's files. It only narrows down what git is asked: whatever does not
// match it to the nanosecond is left to git, so a mistake in reading it costs time and not truth.
type index struct {
	entries map[string]git.IndexEntry
	dirs    map[string]bool // those that hold tracked files, each ending in a slash
	written int64
	tree    string // that it would be written as, if git has that noted
}

// readIndex returns an empty index for all but the plain case: one with flags, conflicts, submodules or another format is git's to read.
func readIndex(file string, hashSize int) index {
	info, err := os.Stat(file)
	data, _ := os.ReadFile(file)
	entries, tree, plain := git.ParseIndex(data, hashSize)
	if err != nil || !plain || slices.ContainsFunc(entries, git.IndexEntry.IsSubmodule) {
		return index{}
	}
	x := index{make(map[string]git.IndexEntry, len(entries)), map[string]bool{}, info.ModTime().Unix(), tree}
	for _, entry := range entries {
		x.entries[entry.Path] = entry
		for dir, _ := path.Split(entry.Path); dir != "" && !x.dirs[dir]; dir, _ = path.Split(dir[:len(dir)-1]) {
			x.dirs[dir] = true
		}
	}
	return x
}

// isPlain reports whether a worktree's index is sure to have no flags and no submodules.
func isPlain(w *git.Worktree) bool {
	data, _ := os.ReadFile(w.IndexFile())
	entries, _, plain := git.ParseIndex(data, sha1.Size) // one with longer hashes does not parse so
	return plain && !slices.ContainsFunc(entries, git.IndexEntry.IsSubmodule)
}

// vouches reports whether git would take a file for unchanged without reading it.
// Git marks an entry that it distrusts with a size of zero.
func (x index) vouches(entry git.IndexEntry, st *unix.Stat_t) bool {
	const kindAndExecutable = unix.S_IFMT | 0o100
	mode := uint32(st.Mode) & kindAndExecutable //nolint:unconvert // it is narrower on macOS
	if mode&unix.S_IFMT == unix.S_IFLNK {
		mode = unix.S_IFLNK
	}
	blob := entry.Data[40:]
	return st.Mtim.Sec < x.written && (st.Size > 0 || hex.EncodeToString(blob) == emptyBlob[2*len(blob)]) &&
		mode == entry.Field(git.FieldMode)&kindAndExecutable && entry.Matches(st)
}
