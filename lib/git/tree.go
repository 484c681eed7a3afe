package git

import (
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
)

// The modes that an entry of a tree can have.
const (
	ModeAbsent    = "000000"
	ModeFile      = "100644"
	ModeProgram   = "100755"
	ModeSubmodule = "160000"
)

// Entry is a file, a link or a submodule in a tree or an index.
type Entry struct{ Mode, Object, Path string }

// IsFile reports whether the entry is a regular file.
func (e Entry) IsFile() bool { return e.Mode == ModeFile || e.Mode == ModeProgram }

// Entries lists all that is in a tree.
func (g Git) Entries(ctx context.Context, tree string) ([]Entry, error) {
	records, err := g.Records(ctx, "ls-tree", "-r", "-z", "--full-tree", tree)
	entries := make([]Entry, len(records))
	for i, record := range records {
		entries[i] = parseTreeEntry(record)
	}
	return entries, err
}

// parseTreeEntry reads a record of git ls-tree.
func parseTreeEntry(record string) Entry {
	description, path, _ := strings.Cut(record, "\t")
	fields := strings.Fields(description) // MODE TYPE OBJECT
	return Entry{Mode: fields[0], Object: fields[2], Path: path}
}

// withoutIndex keeps git diff-tree from reading a whole index, in which it only looks for attributes.
func (g Git) withoutIndex() Git { return g.Index("/nonexistent/index") }

// TreeGit returns a Git for comparing trees. It takes attributes from the primary checkout's files, and from its index
// only if that checkout is sparse.
func (r *Repo) TreeGit(ctx context.Context) Git {
	if isSparse, err := r.Enabled(ctx, "core.sparsecheckout"); isSparse || err != nil {
		return r.Git()
	}
	return r.Git().withoutIndex()
}

// Gitlinks lists the submodules in the index.
func (g Git) Gitlinks(ctx context.Context) (submodules []Entry, err error) {
	records, err := g.Records(ctx, "ls-files", "-z", "--stage")
	for _, record := range records {
		if strings.HasPrefix(record, ModeSubmodule) {
			description, path, _ := strings.Cut(record, "\t")
			submodules = append(submodules, Entry{ModeSubmodule, strings.Fields(description)[1], path})
		}
	}
	return submodules, err
}

// Difference is a path at which two trees differ. A side that lacks it has ModeAbsent.
type Difference struct{ Old, New Entry }

// Differences compares two trees, and takes no file for a renamed one.
func (g Git) Differences(ctx context.Context, from, to string) (differences []Difference, err error) {
	records, err := g.withoutIndex().Records(ctx, "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", from, to)
	if err != nil {
		return nil, err
	}
	for record := range slices.Chunk(records, 2) {
		fields, path := strings.Fields(record[0][1:]), record[1]
		differences = append(differences, Difference{Entry{fields[0], fields[2], path}, Entry{fields[1], fields[3], path}})
	}
	return differences, nil
}

// SetEntries puts entries in the index. One with ModeAbsent is taken out.
func (g Git) SetEntries(ctx context.Context, entries []Entry) error {
	var input strings.Builder
	for _, e := range entries {
		fmt.Fprintf(&input, "%s %s\t%s\x00", e.Mode, e.Object, e.Path)
	}
	return g.Feed(input.String()).Run(ctx, "update-index", "-z", "--index-info")
}

// FeedPaths sets standard input to paths, for a command that is given -z.
func (g Git) FeedPaths(paths []string) Git {
	if len(paths) == 0 {
		return g
	}
	return g.Feed(strings.Join(paths, "\x00") + "\x00")
}

// IsBlob reports whether a file's bytes, unfiltered, are those of a blob.
func IsBlob(path string, size int64, blob string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	return HashesTo(f, size, blob)
}

// HashesTo reports whether some content of that size is a blob's.
func HashesTo(content io.Reader, size int64, blob string) bool {
	hash := newHash(len(blob) / 2)
	fmt.Fprintf(hash, "blob %d\x00", size)
	_, err := io.Copy(hash, content)
	return err == nil && hex.EncodeToString(hash.Sum(nil)) == blob
}
