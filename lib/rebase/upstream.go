package rebase

import (
	"context"
	"slices"
	"strings"
)

// Work that the new base already has merges to nothing, and so drops out by itself. But it conflicts if it went there as a
// squash of several commits, or has been edited there since. So it is looked for only after a conflict.

// countSquashed returns how many of the task's first commits the new base has as one. Files are those that conflict.
func (j *Job) countSquashed(ctx context.Context, h history, files []string) (int, error) {
	if len(h.own) == 0 || len(h.own[0].parents) == 0 {
		return 0, nil
	}
	for i, c := range slices.Backward(h.own) {
		tree, err := j.mergeWhole(ctx, c.id, "")
		if err != nil && !isConflict(err) {
			return 0, err
		}
		undoesItself := c.tree == h.trees[h.own[0].parents[0]]
		if tree == h.ontoTree && !undoesItself {
			return i + 1, nil
		}
		if err != nil && j.hasPatch(ctx, h.own[0].parents[0], c.id, files) {
			return i + 1, nil
		}
	}
	return 0, nil
}

// hasPatch reports whether the new base has gained a commit that makes the same changes as those between two others.
// It looks only at commits that change one of the files. If git fails, there is none.
func (j *Job) hasPatch(ctx context.Context, from, to string, files []string) bool {
	const mostFiles = 20
	args := []string{"rev-list", "--no-merges", "--max-count=200", j.Onto, "--not", j.Head, "--"}
	candidates, err := j.Repo.Git().Literal().Lines(ctx, append(args, files[:min(len(files), mostFiles)]...)...)
	if err != nil || len(candidates) == 0 {
		return false
	}
	own := j.patchIDs(ctx, []string{to + " " + from})
	return len(own) == 1 && slices.Contains(j.patchIDs(ctx, candidates), own[0])
}

// patchIDs returns the patch id of each commit, which may be followed by the commit to compare it with.
func (j *Job) patchIDs(ctx context.Context, commits []string) []string {
	g := j.Repo.Git()
	patches, err := g.Feed(strings.Join(commits, "\n")+"\n").Output(ctx, "diff-tree", "--stdin", "-p", "--full-index", "--no-renames")
	if err != nil || patches == "" {
		return nil
	}
	lines, _ := g.Feed(patches+"\n").Lines(ctx, "patch-id", "--stable")
	ids := make([]string, len(lines))
	for i, line := range lines {
		ids[i], _, _ = strings.Cut(line, " ")
	}
	return ids
}
