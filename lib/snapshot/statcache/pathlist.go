package statcache

import (
	"bytes"
	"iter"
	"slices"
	"strings"
)

// pathList is the paths that a digest covers, each ended by a NUL. A folder is written as ./dir/, and the names that
// follow it are files in that folder. It is one slice so that using it takes no allocation for each file.
type pathList []byte

// listInRoot returns the list of some files, given by their paths from the root.
func listInRoot(files []string) pathList {
	return pathList("./\x00" + strings.Join(files, "\x00") + "\x00")
}

// names yields each name with its NUL.
func (l pathList) names() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for rest := l; ; {
			size := bytes.IndexByte(rest, 0) + 1
			if size == 0 || !yield(rest[:size]) {
				return
			}
			rest = rest[size:]
		}
	}
}

// byFolder yields each folder, as ./dir/, with the list of its files.
func (l pathList) byFolder() iter.Seq2[[]byte, pathList] {
	return func(yield func([]byte, pathList) bool) {
		for rest := l; len(rest) > 0; {
			end := rest.nextFolder(1)
			dir, files, _ := bytes.Cut(rest[:end], []byte{0})
			if !yield(dir, files) {
				return
			}
			rest = rest[end:]
		}
	}
}

// sortedFolders returns the folders, each before those below it, and without the "./".
func (l pathList) sortedFolders() []string {
	var folders []string
	for dir := range l.byFolder() {
		folders = append(folders, strings.TrimPrefix(string(dir), "./"))
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// folders returns the folders that start between two offsets, each with all of its files.
func (l pathList) folders(from, to int) pathList {
	return l[l.nextFolder(from):l.nextFolder(to)]
}

// nextFolder returns the first place, from offset on, where a folder starts or the list ends.
func (l pathList) nextFolder(offset int) int {
	if offset == 0 {
		return 0
	}
	distance := bytes.Index(l[offset-1:], []byte("\x00./"))
	if distance < 0 {
		return len(l)
	}
	return offset + distance
}
