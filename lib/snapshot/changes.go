package snapshot

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"fl/lib/git"
)

// diffFlags are given to every diff, so that no setting of the user's changes what it shows.
var diffFlags = []string{"--find-renames", "--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty", "--diff-algorithm=myers"}

// Change is what a diff does to one file.
type Change struct {
	Status  string `json:"status"` // as git's letters: A, M, D, R or T
	Path    string `json:"path"`
	From    string `json:"from,omitempty"` // for a rename
	Added   int    `json:"added"`
	Deleted int    `json:"deleted"`
	Binary  bool   `json:"binary"`

	WasProgram bool `json:"-"` // the file was executable

	// Result is the file's new mode and blob, run together. It serves only for comparing:
	// two changes between trees that have the same Result leave the same file.
	Result string `json:"-"`
}

// Paths returns all that some changes touch, the old names of renamed files too.
func Paths(changes []Change) []string {
	var paths []string
	for _, c := range changes {
		paths = append(paths, c.Path)
		if c.From != "" {
			paths = append(paths, c.From)
		}
	}
	return paths
}

// ChangesBetween returns the files that differ between two commits or trees of the repository, with their line counts.
// It finds renames, whatever the user's settings say, and reads no worktree.
func (w Work) ChangesBetween(ctx context.Context, from, to string) ([]Change, error) {
	return w.diffTrees(ctx, from, to)
}

// diffTrees is ChangesBetween with more options for git diff-tree, which override diffFlags.
func (w Work) diffTrees(ctx context.Context, from, to string, options ...string) ([]Change, error) {
	args := slices.Concat([]string{"diff-tree", "-r", "-z", "--raw", "--numstat"}, diffFlags, options, []string{from, to})
	records, err := w.Repo.TreeGit(ctx).Records(ctx, args...)
	if err != nil {
		return nil, fmt.Errorf("compare %.12s with %.12s: %w", from, to, err)
	}
	return parseChanges(records), nil
}

// recordQueue is output of git's that is still to be parsed.
type recordQueue []string

// next takes the first record, or returns "" if there is none.
func (q *recordQueue) next() string {
	if len(*q) == 0 {
		return ""
	}
	record := (*q)[0]
	*q = (*q)[1:]
	return record
}

// parseChanges reads the output of --raw --numstat -z: first every file's raw record, then every file's counts.
func parseChanges(records recordQueue) []Change {
	changes := []Change{}
	for len(records) > 0 && strings.HasPrefix(records[0], ":") {
		changes = append(changes, parseRawChange(&records))
	}
	byPath := indexByPath(changes)
	for len(records) > 0 {
		fields := strings.SplitN(records.next(), "\t", 3)
		added, deleted, path := fields[0], fields[1], fields[2]
		if path == "" { // a rename, whose old and new paths follow
			records.next()
			path = records.next()
		}
		if c := byPath[path]; c != nil {
			c.Binary = added == "-"
			c.Added, _ = strconv.Atoi(added) // a binary file has no lines
			c.Deleted, _ = strconv.Atoi(deleted)
		}
	}
	return changes
}

func indexByPath(changes []Change) map[string]*Change {
	byPath := make(map[string]*Change, len(changes))
	for i := range changes {
		byPath[changes[i].Path] = &changes[i]
	}
	return byPath
}

// parseRawChange takes ":OLDMODE NEWMODE OLDBLOB NEWBLOB STATUS" and the one or two paths after it.
func parseRawChange(records *recordQueue) Change {
	fields := strings.Fields(records.next())
	oldMode, newMode, newBlob, status := fields[0][1:], fields[1], fields[3], fields[4][:1]
	c := Change{Status: status, WasProgram: oldMode == git.ModeProgram, Result: newMode + newBlob}
	if status == "R" {
		c.From = records.next()
	}
	c.Path = records.next()
	return c
}
