package review

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"os"
	"path"
	"time"

	"golang.org/x/sys/unix"
)

// index is what git remembers of a worktree's files. It only narrows down what git is asked: whatever does not
// match it to the nanosecond is left to git, so a mistake in reading it costs time and not truth.
type index struct {
	entries map[string][]byte // the stat data and blob of gitformat-index(5), by path
	dirs    map[string]bool   // those that hold tracked files, each ending in a slash
	written int64
}

// readIndex returns an empty index for all but the plain case: one with flags, conflicts, submodules or another format is git's to read.
func readIndex(file string, hashSize int) index {
	info, err := os.Stat(file)
	data, _ := os.ReadFile(file)
	if err != nil || len(data) < 12 || string(data[:8]) != "DIRC\x00\x00\x00\x02" {
		return index{}
	}
	const statSize, flagMask, gitlink = 40, 0xf000, 0o160000
	count, rest := int(binary.BigEndian.Uint32(data[8:])), data[12:]
	x := index{make(map[string][]byte, min(count, len(data)/statSize)), map[string]bool{}, info.ModTime().Unix()}
	for nameAt := statSize + hashSize + 2; count > 0; count-- {
		length := bytes.IndexByte(rest[min(nameAt, len(rest)):], 0)
		size := (nameAt + length + 8) &^ 7
		if length <= 0 || size > len(rest) || binary.BigEndian.Uint16(rest[nameAt-2:])&flagMask != 0 || binary.BigEndian.Uint32(rest[24:]) == gitlink {
			return index{}
		}
		name := string(rest[nameAt : nameAt+length])
		x.entries[name], rest = rest[:statSize+hashSize], rest[size:]
		for dir, _ := path.Split(name); dir != "" && !x.dirs[dir]; dir, _ = path.Split(dir[:len(dir)-1]) {
			x.dirs[dir] = true
		}
	}
	for len(rest) >= 8+hashSize { // an extension with a lower-case name changes what the entries mean
		size := 8 + int(binary.BigEndian.Uint32(rest[4:]))
		if rest[0] > 'Z' || size > len(rest) {
			return index{}
		}
		rest = rest[size:]
	}
	return x
}

// vouches reports whether git would take a file for unchanged without reading it.
// Git marks an entry that it distrusts with a size of zero.
func (x index) vouches(entry []byte, st *unix.Stat_t) bool {
	field := func(i int) uint32 { return binary.BigEndian.Uint32(entry[4*i:]) }
	ctime, mtime := time.Unix(st.Ctim.Unix()), time.Unix(st.Mtim.Unix())
	const kindAndExecutable = unix.S_IFMT | 0o100
	mode := uint32(st.Mode) & kindAndExecutable //nolint:unconvert // it is narrower on macOS
	if mode&unix.S_IFMT == unix.S_IFLNK {
		mode = unix.S_IFLNK
	}
	return mtime.Unix() < x.written && (st.Size > 0 || hex.EncodeToString(entry[40:]) == emptyBlob[2*len(entry[40:])]) && mode == field(6)&kindAndExecutable &&
		[...]uint32{field(0), field(1), field(2), field(3), field(5), field(9)} ==
			[...]uint32{uint32(ctime.Unix()), uint32(ctime.Nanosecond()), uint32(mtime.Unix()), uint32(mtime.Nanosecond()), uint32(st.Ino), uint32(st.Size)}
}
