package rebase

import (
	"context"

	"fl/lib/git"
)

// A merge that keeps its task lands uncommitted work too. The task's commits and index lack that work until it is added
// to them, and that lack takes nothing back. So each is read as if it had the landed form of any file that it has not changed.

// readLanded finds what the landed snapshot has beyond the commits that it shares with the branch.
func (j *Job) readLanded(ctx context.Context) error {
	if j.Landed == "" {
		return nil
	}
	g := j.Repo.Git()
	shared, err := g.Output(ctx, "merge-base", j.Head, j.Landed)
	if err != nil {
		return err
	}
	j.unCommitted, err = g.Differences(ctx, shared, j.Landed)
	return err
}

// withLanded returns a commit's or an index's tree, with the landed work that it has yet to take in.
func (j *Job) withLanded(ctx context.Context, tree string) (string, error) {
	if len(j.unCommitted) == 0 {
		return tree, nil
	}
	g := j.Repo.Git()
	differences, err := g.Differences(ctx, tree, j.Landed)
	if err != nil {
		return "", err
	}
	isUncommitted := map[git.Difference]bool{}
	for _, d := range j.unCommitted {
		isUncommitted[d] = true
	}
	var entries []git.Entry
	for _, d := range differences {
		if isUncommitted[d] {
			entries = append(entries, d.New)
		}
	}
	return withEntries(ctx, g, tree, entries)
}

// pickAfterLanding is pick for a task that has landed before. Its first commit brings what is new since then.
func (j *Job) pickAfterLanding(ctx context.Context, c commit, onto string, isFirst bool) (string, error) {
	base := j.Landed
	if !isFirst {
		parent, err := j.withLanded(ctx, c.parents[0])
		if err != nil {
			return "", err
		}
		base = parent
	}
	theirs, err := j.withLanded(ctx, c.id)
	if err != nil {
		return "", err
	}
	return mergeTrees(ctx, j.Repo.Git(), base, onto, theirs, "")
}
