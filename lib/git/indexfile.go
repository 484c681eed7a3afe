package git

import (
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// Index is the content of an index file at one moment.
type Index struct {
	// Plain says that Entries and Tree are set. Only git reads an index with flags, conflicts, submodules or another format.
	Plain   bool
	Entries []IndexEntry // by path
	Tree    string       // the tree that the entries make, if git has noted it

	data     []byte
	info     fs.FileInfo
	hashSize int
}

// ReadIndex reads an index file. HashSize is the length of an object name in bytes. With an error the index is not Plain.
func ReadIndex(file string, hashSize int) (Index, error) {
	info, err := os.Stat(file) // first, because an older time only makes git more careful
	if err != nil {
		return Index{}, fmt.Errorf("read the index: %w", err)
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return Index{}, fmt.Errorf("read the index: %w", err)
	}
	entries, tree, plain := ParseIndex(data, hashSize)
	plain = plain && !slices.ContainsFunc(entries, IndexEntry.IsSubmodule)
	return Index{Plain: plain, Entries: entries, Tree: tree, data: data, info: info, hashSize: hashSize}, nil
}

// IsCurrent reports whether file is still the one that was read. Git replaces an index, and never writes into one.
func (x *Index) IsCurrent(file string) bool {
	if x.info == nil {
		return false
	}
	now, err := os.Stat(file)
	return err == nil && os.SameFile(now, x.info) && now.ModTime().Equal(x.info.ModTime())
}

// IsUpToDate reports whether git would take the file that st describes for unchanged, without reading it.
// Whatever does not match its entry to the nanosecond is left to git.
func (x *Index) IsUpToDate(entry IndexEntry, st *unix.Stat_t) bool {
	if st.Mtim.Sec >= x.info.ModTime().Unix() { // it may have changed again in the second in which git read it
		return false
	}
	if st.Size == 0 && !entry.isEmpty() { // git marks an entry that it distrusts with a size of zero
		return false
	}
	const kindAndExecutable = unix.S_IFMT | 0o100
	mode := uint32(st.Mode) & kindAndExecutable //nolint:unconvert // it is narrower on macOS
	if mode&unix.S_IFMT == unix.S_IFLNK {
		mode = unix.S_IFLNK
	}
	return mode == entry.Field(FieldMode)&kindAndExecutable && entry.Matches(st)
}

func (e IndexEntry) isEmpty() bool { return hex.EncodeToString(e.Blob()) == EmptyBlob(len(e.Blob())) }

// EmptyBlob returns the name of an empty file's content, where object names are hashSize bytes long.
func EmptyBlob(hashSize int) string {
	if hashSize == sha1.Size {
		return "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"
	}
	return "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813"
}

// Subset returns the part of a Plain index that is at or below some paths.
func (x *Index) Subset(paths []string) Index { return x.subsetWith(nil, paths) }

// StatusSubset is Subset with one more entry for each tracked folder above the paths.
// Git status of those paths then says the same as with the whole index, if their names are matched exactly.
func (x *Index) StatusSubset(paths []string) Index {
	var witnesses []IndexEntry
	for _, file := range paths {
		for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
			if below := x.between(dir+"/", dir+"0"); len(below) > 0 {
				witnesses = append(witnesses, below[0])
			}
			witnesses = append(witnesses, x.between(dir, dir+"\x00")...) // a file that the folder has replaced
		}
	}
	return x.subsetWith(witnesses, paths)
}

func (x *Index) subsetWith(entries []IndexEntry, paths []string) Index {
	for _, path := range paths {
		entries = append(entries, x.between(path, path+"\x00")...)
		entries = append(entries, x.between(path+"/", path+"0")...) // 0 follows the slash
	}
	slices.SortFunc(entries, func(a, b IndexEntry) int { return strings.Compare(a.Path, b.Path) })
	entries = slices.CompactFunc(entries, func(a, b IndexEntry) bool { return a.Path == b.Path })
	return Index{Plain: true, Entries: entries, data: FormatIndex(entries, x.hashSize), info: x.info, hashSize: x.hashSize}
}

// between returns the entries whose paths sort from first up to, but not including, limit.
func (x *Index) between(first, limit string) []IndexEntry {
	byPath := func(e IndexEntry, path string) int { return strings.Compare(e.Path, path) }
	from, _ := slices.BinarySearchFunc(x.Entries, first, byPath)
	to, _ := slices.BinarySearchFunc(x.Entries, limit, byPath)
	return x.Entries[from:to]
}

// CopyTo writes the index to a file. The copy keeps the original's time, from which git knows which entries to distrust.
func (x *Index) CopyTo(file string) error {
	if err := os.WriteFile(file, x.data, 0o600); err != nil {
		return err
	}
	return os.Chtimes(file, x.info.ModTime(), x.info.ModTime())
}
