package git

import (
	"context"
	"encoding/hex"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"fl/lib/fsutil"
)

const modeFolder = "040000"

// PatchTree works out the tree of a commit with some paths, and all below them, replaced by the entries that update returns.
// Unlike write-tree, it reads only the folders that those paths are in, and it does so while update runs.
// It stores nothing, and returns the trees of those folders, each after those below it. So the last is the whole.
func (g Git) PatchTree(ctx context.Context, commit string, paths []string, update func() ([]IndexEntry, error)) ([]Object, error) {
	builder := treeBuilder{folders: map[string]map[string]Entry{".": {}}, hashSize: len(commit) / 2}
	var listing errgroup.Group
	listing.Go(func() error { return builder.addSiblings(ctx, g, commit, paths) })
	entries, err := update()
	if listErr := listing.Wait(); listErr != nil {
		return nil, listErr
	}
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		mode := strconv.FormatUint(uint64(entry.Field(FieldMode)), 8)
		builder.add(Entry{Mode: mode, Object: hex.EncodeToString(entry.Blob()), Path: entry.Path})
	}
	builder.build(".")
	return builder.built, nil
}

// treeBuilder holds the folders of a tree that are to be made anew.
type treeBuilder struct {
	// folders has the entries by folder and then by name. One has no Mode if it has gone, or is another of those folders.
	folders  map[string]map[string]Entry
	hashSize int
	built    []Object
}

// addSiblings adds the folders that paths are in, with all that the commit has in them besides those paths.
func (b *treeBuilder) addSiblings(ctx context.Context, g Git, commit string, paths []string) error {
	for _, file := range paths {
		b.add(Entry{Path: file})
	}
	args := []string{"ls-tree", "-z", commit, "--"}
	for dir := range b.folders {
		args = append(args, dir+"/")
	}
	records, err := g.Literal().Records(ctx, args...)
	if err != nil {
		return fmt.Errorf("list the folders of %.12s: %w", commit, err)
	}
	for _, record := range records {
		entry := parseTreeEntry(record)
		isReplaced := slices.ContainsFunc(paths, func(replaced string) bool { return fsutil.Within(entry.Path, replaced) })
		if !isReplaced {
			b.add(entry)
		}
	}
	return nil
}

// add sets an entry, and makes sure that each folder above it is listed in its parent.
func (b *treeBuilder) add(entry Entry) {
	dir := path.Dir(entry.Path)
	if b.folders[dir] == nil {
		b.folders[dir] = map[string]Entry{}
		if b.folders[path.Dir(dir)][path.Base(dir)].Mode == "" {
			b.add(Entry{Path: dir})
		}
	}
	b.folders[dir][path.Base(entry.Path)] = entry
}

// build returns the tree of a folder, or "" for a folder below the top that is left with no files.
func (b *treeBuilder) build(dir string) string {
	byOrder := map[string]Entry{} // git sorts a folder as if its name ended in a slash
	for name, entry := range b.folders[dir] {
		if subtree := b.build(path.Join(dir, name)); subtree != "" {
			entry = Entry{Mode: modeFolder, Object: subtree}
		}
		if entry.Mode == modeFolder {
			name += "/"
		}
		if entry.Mode != "" {
			byOrder[name] = entry
		}
	}
	if len(byOrder) == 0 && dir != "." {
		return ""
	}
	var content []byte
	for _, name := range slices.Sorted(maps.Keys(byOrder)) {
		entry := byOrder[name]
		content = append(content, strings.TrimPrefix(entry.Mode, "0")+" "+strings.TrimSuffix(name, "/")+"\x00"...)
		content, _ = hex.AppendDecode(content, []byte(entry.Object)) // it came from git
	}
	tree := newObject("tree", content, b.hashSize)
	b.built = append(b.built, tree)
	return tree.ID
}
