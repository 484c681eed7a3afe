package statcache

import (
	"path"
	"slices"
	"strings"

	"fl/lib/git"
)

// trackedFiles is an index's entries by folder, so that each folder is opened once.
type trackedFiles struct {
	index   *git.Index
	folders []*trackedFolder
	byPath  map[string]*trackedFolder
}

// trackedFolder is a folder that has tracked files in or below it.
type trackedFolder struct {
	path  string           // empty for the root, and otherwise with a slash at its end
	files []git.IndexEntry // those directly in it, by name
}

func groupByFolder(index *git.Index) *trackedFiles {
	current := &trackedFolder{}
	t := &trackedFiles{index: index, folders: []*trackedFolder{current}, byPath: map[string]*trackedFolder{"": current}}
	start := 0
	for i, entry := range index.Entries {
		if dir, _ := path.Split(entry.Path); dir != current.path {
			current.add(index.Entries[start:i])
			current, start = t.folderAt(dir), i
		}
	}
	current.add(index.Entries[start:])
	return t
}

// add adds a run of the index's entries. Most folders have one run, which is not copied.
func (f *trackedFolder) add(run []git.IndexEntry) {
	if len(f.files) == 0 {
		f.files = slices.Clip(run)
		return
	}
	f.files = append(f.files, run...)
}

// folderAt returns the folder at dir, and adds it and those above it if they are new.
func (t *trackedFiles) folderAt(dir string) *trackedFolder {
	if known := t.byPath[dir]; known != nil {
		return known
	}
	folder := &trackedFolder{path: dir}
	t.byPath[dir] = folder
	t.folders = append(t.folders, folder)
	t.folderAt(parentOf(dir))
	return folder
}

// compare adds a folder and its tracked files to a digest.
// It returns the tracked files that may differ from the index, and the paths in the folder that the index lacks.
func (t *trackedFiles) compare(d *statDigest, f *trackedFolder) (modified, untracked []string) {
	folder, exists := d.openFolder(f.path)
	if !exists { // a file or a link may have taken its place
		return nil, []string{strings.TrimSuffix(f.path, "/")}
	}
	defer folder.close()
	for _, entry := range f.files {
		st := d.addFile(folder, entry.Path[len(f.path):])
		if isFolder(st) {
			untracked = append(untracked, entry.Path+"/")
		} else if !t.index.IsUpToDate(entry, st) {
			modified = append(modified, entry.Path)
		}
	}
	for _, name := range folder.names {
		if f.hasFile(name) || t.byPath[f.path+name+"/"] != nil {
			continue
		}
		if f.path+name != git.DotGit {
			untracked = append(untracked, d.slashIfFolder(f.path+name))
		}
	}
	return modified, untracked
}

func (f *trackedFolder) hasFile(name string) bool {
	_, found := slices.BinarySearchFunc(f.files, name, func(e git.IndexEntry, name string) int {
		return strings.Compare(e.Path[len(f.path):], name)
	})
	return found
}
