package rebase

import (
	"context"

	"fl/lib/state"
)

// Layers returns what a worktree's index and files become once its commits have moved to head. Each keeps its own changes.
// Dropped are the files whose landed work a stash or a reset has cleared from the worktree, which takes nothing back.
func (j *Job) Layers(ctx context.Context, from state.Moment, head string, dropped []string) (state.Moment, error) {
	g := j.Repo.Git().Config("merge.directoryRenames=false") // a new file stays where it was put
	committed, err := j.committedTree(ctx)
	if err != nil {
		return state.Moment{}, err
	}
	staged, err := j.withLanded(ctx, from.Index)
	if err != nil {
		return state.Moment{}, err
	}
	to := state.Moment{Head: head, Tree: j.Resolved}
	to.Index, err = mergeTrees(ctx, g, committed, head, staged, j.Resolved)
	if err != nil || j.Resolved != "" {
		return to, err
	}
	files, err := takeFiles(ctx, g, from.Tree, j.Landed, dropped)
	if err != nil {
		return state.Moment{}, err
	}
	to.Tree, err = mergeTrees(ctx, g, staged, to.Index, files, "")
	return to, err
}

// committedTree returns the old tree for which the moved commits stand.
func (j *Job) committedTree(ctx context.Context) (string, error) {
	if j.Landed != "" {
		hasAllLanded, err := j.Repo.Git().Contains(ctx, j.Landed, j.Head)
		if err != nil || hasAllLanded {
			return j.Landed, err
		}
	}
	return j.withLanded(ctx, j.Head)
}
