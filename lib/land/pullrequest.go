package land

import (
	"context"

	"fl/lib/fault"
	"fl/lib/git"
	"fl/lib/snapshot"
)

// vetPullRequest refuses to land a task on a target that has yet to get the task's merged pull request from its upstream.
func (m *merging) vetPullRequest(ctx context.Context, s *snapshot.Snapshot) error {
	t, g := m.t, m.t.Git.Git()
	if !t.PR.IsMerged() || s.Tip == "" {
		return nil
	}
	if commit := t.PR.MergeCommit; commit != "" {
		has, _ := g.Contains(ctx, s.Tip, commit) // if git cannot tell, the remotes decide
		onRemote, _ := g.Output(ctx, "for-each-ref", "--count=1", "--contains", commit, git.Remotes)
		if has || onRemote == "" { // an upstream that was rewritten will never bring it
			return nil
		}
	}
	return fault.New(fault.Refused, "pull request %d of %s has been merged, and %s does not have that yet", t.PR.Number, t.Ref, t.Target).
		Hint("bring it up to date first: fl sync %s", t.Ref)
}
