package statcache

import (
	"iter"
	"slices"
	"strings"
)

// pathList is the paths that a digest covers, each ended by a NUL. A folder is written as ./dir/, and the names that
// follow it are files in that folder. It is one string so that loading it takes no allocation for each file.
type pathList string

// listInRoot returns the list of some files, given by their paths from the root.
func listInRoot(files []string) pathList {
	return pathList("./\x00" + strings.Join(files, "\x00"))
}

func (l pathList) names() iter.Seq[string] {
	return strings.SplitSeq(strings.TrimSuffix(string(l), "\x00"), "\x00")
}

// sortedFolders returns the folders, each before those below it, and without the "./".
func (l pathList) sortedFolders() []string {
	var folders []string
	for name := range l.names() {
		if strings.HasSuffix(name, "/") {
			folders = append(folders, strings.TrimPrefix(name, "./"))
		}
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
	distance := strings.Index(string(l[offset-1:]), "\x00./")
	if distance < 0 {
		return len(l)
	}
	return offset + distance
}
