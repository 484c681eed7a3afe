package include

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"fl/lib/deps"
	"fl/lib/fsutil"
	"fl/lib/git"
)

// listFile names, as a .gitignore does, the ignored files that a new checkout is to have copies of.
const listFile = ".worktreeinclude"

// Selection is some of the untracked files of a checkout.
type Selection struct {
	folders []*deps.Tree // those that the list names whole
	singles []*deps.Tree // the other files, by folder
}

func (s Selection) trees() []*deps.Tree { return slices.Concat(s.folders, s.singles) }

// split parts the folders that are selected with all that they hold from the other trees.
func (s Selection) split() (whole, partial []*deps.Tree) {
	for _, t := range s.trees() {
		if t.IsPartial() {
			partial = append(partial, t)
		} else {
			whole = append(whole, t)
		}
	}
	return whole, partial
}

// Paths returns the folders that are selected whole, each with a final slash, and each other file.
func (s Selection) Paths() []string {
	whole, partial := s.split()
	paths := pathsIn(partial)
	for _, folder := range whole {
		paths = append(paths, folder.Path+"/")
	}
	return paths
}

func pathsIn(trees []*deps.Tree) (paths []string) {
	for path := range deps.Files(trees) {
		paths = append(paths, path)
	}
	return paths
}

// listed returns the untracked files that the checkout at source names in its list.
// Git stops at a folder that is named whole, so it does not match its files one by one.
func listed(ctx context.Context, source string) (s Selection, err error) {
	if !fsutil.Exists(filepath.Join(source, listFile)) {
		return s, nil
	}
	entries, err := git.In(source).Records(ctx, "ls-files", "-z", "--others", "--ignored", "--directory", "--exclude-from="+listFile)
	if err != nil {
		return s, fmt.Errorf("read %s: %w", listFile, err)
	}
	slices.Sort(entries)
	var folders, files []string
	for i, entry := range entries {
		folder, isFolder := strings.CutSuffix(entry, "/")
		if !isFolder {
			files = append(files, entry)
			continue
		}
		// Git also lists a folder that is not named, if it has listed what is in it.
		if i+1 == len(entries) || !strings.HasPrefix(entries[i+1], entry) {
			folders = append(folders, folder)
		}
	}
	if s.folders, err = deps.ScanFolders(ctx, source, folders); err != nil {
		return s, err
	}
	s.singles, err = deps.ScanFiles(source, files)
	return s, err
}

// Select returns those of the files listed in the checkout at source that another checkout ignores.
func Select(ctx context.Context, source string, w *git.Worktree) (Selection, error) {
	s, err := listed(ctx, source)
	if err != nil {
		return s, err
	}
	var folderPaths []string
	for _, folder := range s.folders {
		folderPaths = append(folderPaths, folder.Path+"/")
	}
	ignoredWhole, err := ignoredIn(ctx, w, folderPaths)
	if err != nil {
		return s, err
	}
	inDoubt := slices.DeleteFunc(s.trees(), func(t *deps.Tree) bool { return ignoredWhole[t.Path+"/"] })
	ignored, err := ignoredIn(ctx, w, pathsIn(inDoubt))
	if err != nil {
		return s, err
	}
	hasNone := func(t *deps.Tree) bool {
		return !ignoredWhole[t.Path+"/"] && !t.Filter(func(path string) bool { return ignored[path] })
	}
	return Selection{folders: slices.DeleteFunc(s.folders, hasNone), singles: slices.DeleteFunc(s.singles, hasNone)}, nil
}

// ignoredIn returns the paths that a checkout is sure to ignore, of which those of folders end in a slash.
// It has no tracked file at or below any of them.
func ignoredIn(ctx context.Context, w *git.Worktree, paths []string) (map[string]bool, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	out, err := w.Git().FeedPaths(paths).Output(ctx, "check-ignore", "-z", "--verbose", "--stdin")
	if err != nil && !git.Exited(err, 1) { // which means that none is ignored
		return nil, fmt.Errorf("find which files in %s are ignored: %w", listFile, err)
	}
	const fields = 4 // the file of rules, the line, the pattern and the path
	ignored := map[string]bool{}
	for record := strings.Split(out, "\x00"); len(record) >= fields; record = record[fields:] {
		pattern, match := record[2], record[3]
		// A pattern such as dir/* matches "dir/", though a later one may except a file in it.
		mayMeanContents := strings.HasSuffix(match, "/") && strings.Trim(path.Base(pattern), "*") == ""
		ignored[match] = !strings.HasPrefix(pattern, "!") && !mayMeanContents
	}
	return ignored, nil
}
