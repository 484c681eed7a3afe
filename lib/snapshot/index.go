package snapshot

import (
	"encoding/hex"
	"io/fs"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"fl/lib/git"
)

// index is what git remembers of a worktree's files, at one moment.
type index struct {
	data []byte
	file fs.FileInfo
	err  error

	// Only the plain case is read. One with flags, conflicts, submodules or another format is git's alone.
	plain   bool
	entries []git.IndexEntry
	tree    string // that it would be written as, if git has that noted
}

func readIndex(file string, hashSize int) (x index) {
	info, err := os.Stat(file) // first, because an older time only makes git more careful
	if err != nil {
		return index{err: err}
	}
	x.data, x.err = os.ReadFile(file)
	x.entries, x.tree, x.plain = git.ParseIndex(x.data, hashSize)
	x.file, x.plain = info, x.plain && !slices.ContainsFunc(x.entries, git.IndexEntry.IsSubmodule)
	return x
}

// vouches reports whether git would take a file for unchanged without reading it. Whatever does not match
// to the nanosecond is left to git. Git marks an entry that it distrusts with a size of zero.
func (x index) vouches(entry git.IndexEntry, st *unix.Stat_t) bool {
	const kindAndExecutable = unix.S_IFMT | 0o100
	mode := uint32(st.Mode) & kindAndExecutable //nolint:unconvert // it is narrower on macOS
	if mode&unix.S_IFMT == unix.S_IFLNK {
		mode = unix.S_IFLNK
	}
	return st.Mtim.Sec < x.file.ModTime().Unix() && (st.Size > 0 || hex.EncodeToString(entry.Blob()) == emptyBlob[2*len(entry.Blob())]) &&
		mode == entry.Field(git.FieldMode)&kindAndExecutable && entry.Matches(st)
}

// within returns the entries at or below some paths.
func (x index) within(paths []string) (entries []git.IndexEntry) {
	find := func(path string) int {
		i, _ := slices.BinarySearchFunc(x.entries, path, func(e git.IndexEntry, path string) int { return strings.Compare(e.Path, path) })
		return i
	}
	for _, path := range paths {
		entries = slices.Concat(entries, x.entries[find(path):find(path+"\x00")], x.entries[find(path+"/"):find(path+"0")]) // 0 follows the slash
	}
	slices.SortFunc(entries, func(a, b git.IndexEntry) int { return strings.Compare(a.Path, b.Path) })
	return slices.CompactFunc(entries, func(a, b git.IndexEntry) bool { return a.Path == b.Path })
}
