package git

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Sides is two commits that are to be merged.
type Sides struct{ Ours, Theirs string }

// Merge merges two commits in memory, and returns the tree and the files that conflict.
func (g Git) Merge(ctx context.Context, ours, theirs string) (tree string, conflicts []string, err error) {
	records, err := g.Records(ctx, "merge-tree", "--write-tree", "--name-only", "-z", ours, theirs)
	if err == nil {
		return records[0], nil, nil
	}
	if !Exited(err, 1) || len(records) == 0 {
		return "", nil, err
	}
	end := slices.Index(records, "") // messages follow the names
	if end < 0 {
		end = len(records)
	}
	return records[0], Sides{Ours: ours, Theirs: theirs}.conflictingFiles(records[1:end]), nil
}

// conflictingFiles returns the files of a merge that has conflicted, from the names that git gave.
func (s Sides) conflictingFiles(names []string) []string {
	if len(names) == 0 {
		return []string{"(a renamed directory)"} // the one kind of conflict that has no file
	}
	var files []string
	for _, name := range names { // git moves a file out of a folder's way, to FILE~COMMIT
		files = append(files, strings.TrimSuffix(strings.TrimSuffix(name, "~"+s.Ours), "~"+s.Theirs))
	}
	return slices.Compact(files)
}

// ConflictsOfEach makes many merges in one process, and returns the files that conflict in each. It needs git 2.39.
func (g Git) ConflictsOfEach(ctx context.Context, merges []Sides) ([][]string, error) {
	var input strings.Builder
	for _, sides := range merges {
		fmt.Fprintln(&input, sides.Ours, sides.Theirs)
	}
	output, err := g.Feed(input.String()).Output(ctx, "merge-tree", "--stdin", "--name-only", "--no-messages", "-z")
	if err != nil {
		return nil, err
	}
	results := strings.Split(strings.TrimSuffix(output, "\x00\x00"), "\x00\x00")
	if len(results) != len(merges) {
		return nil, errors.New("git merge-tree gave another number of results than of merges")
	}
	conflicts := make([][]string, len(merges))
	for i, result := range results {
		const conflicted, firstName = "0", 2 // the status and the tree come before the names
		if fields := strings.Split(result, "\x00"); fields[0] == conflicted {
			conflicts[i] = merges[i].conflictingFiles(fields[firstName:])
		}
	}
	return conflicts, nil
}
