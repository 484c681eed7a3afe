package land

import (
	"context"
	"slices"
	"strings"

	"fl/lib/fault"
	"fl/lib/git"
	"fl/lib/snapshot"
)

// vetPullRequest refuses to land a task on a target that has yet to get the task's merged pull request.
func (m *merging) vetPullRequest(ctx context.Context, s *snapshot.Snapshot) error {
	t, g := m.t, m.t.Git.Git()
	if !t.PR.IsMerged() || s.Tip == "" {
		return nil
	}
	refusal := fault.New(fault.Refused, "pull request %d of %s has been merged, and %s does not have that yet", t.PR.Number, t.Ref, t.Target).
		Hint("bring it up to date first: fl sync %s", t.Ref)
	commit := t.PR.MergeCommit
	if commit == "" { // it has not been fetched
		return refusal
	}
	if has, _ := g.Contains(ctx, s.Tip, commit); has { // if git cannot tell, the remotes decide
		return nil
	}
	holders, _ := g.Lines(ctx, "for-each-ref", "--format=%(refname)", "--contains", commit, git.Remotes) // it fails for a commit that is gone
	if len(holders) == 0 {                                                                               // a remote that was rewritten will never bring it
		return nil
	}
	upstream, err := t.Git.Upstream(ctx, t.Target)
	if err != nil {
		return err
	}
	if upstream != nil && slices.Contains(holders, upstream.Ref) {
		return refusal
	}
	// The target follows a fork, so a sync would not bring it.
	return refusal.Hint("bring it up to date first: git switch %s && git merge %s", t.Target, strings.TrimPrefix(holders[0], git.Remotes))
}
