package git

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// IndexEntry is a file in an index, as gitformat-index(5) lays it out.
type IndexEntry struct {
	Path string
	Data []byte // its stat data and then its blob, within the index's own bytes
}

const (
	signature           = "DIRC\x00\x00\x00\x02"
	compressedSignature = "DIRC\x00\x00\x00\x04"
	statSize            = 40
)

// ParseIndex reads an index of the plain kind, and reports whether it was one: version 2 or 4, with no flags or conflicts.
// Tree is the one that git has noted the entries to be, or "".
func ParseIndex(data []byte, hashSize int) (entries []IndexEntry, tree string, plain bool) {
	if len(data) < 12 {
		return nil, "", false
	}
	readPath := readPaddedPath
	if string(data[:8]) == compressedSignature {
		readPath = readCompressedPath
	} else if string(data[:8]) != signature {
		return nil, "", false
	}
	const flagMask = 0xf000
	count, rest := int(binary.BigEndian.Uint32(data[8:])), data[12:]
	entries = make([]IndexEntry, 0, min(count, len(data)/statSize))
	nameAt := statSize + hashSize + 2
	for previous := ""; count > 0; count-- {
		if len(rest) <= nameAt || binary.BigEndian.Uint16(rest[nameAt-2:])&flagMask != 0 {
			return nil, "", false
		}
		path, size := readPath(rest, nameAt, previous)
		if path == "" || size > len(rest) {
			return nil, "", false
		}
		entries = append(entries, IndexEntry{Path: path, Data: rest[:statSize+hashSize]})
		previous, rest = path, rest[size:]
	}
	for len(rest) >= 8+hashSize { // an extension with a lower-case name changes what the entries mean
		size := 8 + int(binary.BigEndian.Uint32(rest[4:]))
		if rest[0] > 'Z' || size > len(rest) {
			return nil, "", false
		}
		if counts, after, _ := bytes.Cut(rest[8:size], []byte("\n")); string(rest[:4]) == "TREE" && len(after) >= hashSize &&
			bytes.HasPrefix(counts, fmt.Appendf(nil, "\x00%d ", len(entries))) {
			tree = hex.EncodeToString(after[:hashSize])
		}
		rest = rest[size:]
	}
	return entries, tree, len(rest) == hashSize
}

// readPaddedPath returns the path of an entry of version 2, or "", and the size of the entry.
func readPaddedPath(entry []byte, nameAt int, _ string) (path string, size int) {
	length := bytes.IndexByte(entry[nameAt:], 0)
	if length < 0 {
		return "", 0
	}
	// A copy would cost as much as the parsing, and no path in an index's bytes is ever written to.
	return unsafe.String(&entry[nameAt], length), (nameAt + length + 8) &^ 7
}

// readCompressedPath is readPaddedPath for version 4, which feature.manyFiles sets.
// That has the number of bytes to drop from the previous path, seven bits to a byte, and then what to add.
func readCompressedPath(entry []byte, nameAt int, previous string) (path string, size int) {
	const hasMore = 0x80
	dropped := -1
	for i, b := range entry[nameAt:] {
		dropped = (dropped+1)<<7 | int(b&^hasMore)
		if dropped > len(previous) {
			break
		}
		if b&hasMore != 0 {
			continue
		}
		added, _, isEnded := bytes.Cut(entry[nameAt+i+1:], []byte{0})
		if !isEnded {
			break
		}
		return previous[:len(previous)-dropped] + string(added), nameAt + i + 1 + len(added) + 1
	}
	return "", 0
}

// FormatIndex returns an index of some entries of a plain one.
func FormatIndex(entries []IndexEntry, hashSize int) []byte {
	data := binary.BigEndian.AppendUint32([]byte(signature), uint32(len(entries)))
	for _, e := range entries {
		data = append(binary.BigEndian.AppendUint16(append(data, e.Data...), uint16(min(len(e.Path), 0xfff))), e.Path...)
		data = append(data, make([]byte, 8-(len(e.Data)+2+len(e.Path))%8)...)
	}
	data = append(data, make([]byte, hashSize)...)
	SealIndex(data, hashSize)
	return data
}

// Blob returns the name of the file's content, as bytes.
func (e IndexEntry) Blob() []byte { return e.Data[statSize:] }

// Field returns the nth word of the stat data.
func (e IndexEntry) Field(n int) uint32 { return binary.BigEndian.Uint32(e.Data[4*n:]) }

// The words of the stat data that are not times.
const (
	FieldInode = 5
	FieldMode  = 6
	FieldSize  = 9
)

// IsSubmodule reports whether the entry is no file, but a commit of another repository.
func (e IndexEntry) IsSubmodule() bool { return e.Field(FieldMode) == 0o160000 }

func times(st *unix.Stat_t) [4]uint32 {
	ctime, mtime := time.Unix(st.Ctim.Unix()), time.Unix(st.Mtim.Unix())
	return [...]uint32{uint32(ctime.Unix()), uint32(ctime.Nanosecond()), uint32(mtime.Unix()), uint32(mtime.Nanosecond())}
}

// Matches reports whether a file has, to the nanosecond, the times, inode and size that the entry remembers.
func (e IndexEntry) Matches(st *unix.Stat_t) bool {
	return times(st) == [...]uint32{e.Field(0), e.Field(1), e.Field(2), e.Field(3)} && e.Field(FieldInode) == uint32(st.Ino) && e.Field(FieldSize) == uint32(st.Size)
}

// SetTimes has the entry remember a file's. The index must then be sealed.
func (e IndexEntry) SetTimes(st *unix.Stat_t) {
	for i, word := range times(st) {
		binary.BigEndian.PutUint32(e.Data[4*i:], word)
	}
}

// SealIndex brings the checksum at the end of an index up to date.
func SealIndex(data []byte, hashSize int) {
	hash, end := newHash(hashSize), len(data)-hashSize
	hash.Write(data[:end])
	hash.Sum(data[:end])
}

// RefreshIndex rewrites a new worktree's index once its files are a second older. Until then git cannot trust their times,
// and each status that may not write the index reads every file. The agent's git is locked out only for a rename.
func RefreshIndex(ctx context.Context, g Git, index string) error {
	info, err := os.Stat(index)
	if err != nil {
		return err
	}
	time.Sleep(time.Until(info.ModTime().Truncate(time.Second).Add(1050 * time.Millisecond)))
	scratch, lock := index+".fl", index+".lock"
	defer os.Remove(scratch)
	if err := os.Link(index, scratch); err != nil { // git replaces an index, and never writes into one
		return err
	}
	before, err := os.Stat(scratch)
	if err == nil {
		err = g.Index(scratch).Hookless().Run(ctx, "update-index", "-q", "--refresh", "--force-write-index")
	}
	if err == nil {
		err = os.Link(scratch, lock)
	}
	if err != nil {
		return err
	}
	if now, _ := os.Stat(index); !os.SameFile(before, now) || !now.ModTime().Equal(before.ModTime()) {
		return os.Remove(lock) // the agent has been quicker
	}
	return os.Rename(lock, index)
}
