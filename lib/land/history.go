package land

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"fl/lib/fault"
	"fl/lib/rebase"
	"fl/lib/snapshot"
)

// A merge that does not squash lands the task's own commits.

// keptParents returns the parents of a commit that keeps the task's own in history or, if those are all that it takes, the last of them.
func (m *merging) keptParents(ctx context.Context, p mergePreview, hooks *Hooks) (parents []string, whole string, err error) {
	commits, err := p.Commits(ctx)
	if err != nil {
		return nil, "", err
	}
	slices.Reverse(commits)
	head := p.Head
	if len(p.Inherited()) > 0 {
		if head, err = m.replay(ctx, p, commits); err != nil {
			return nil, "", err
		}
	}
	if err := m.vetCommits(ctx, commits, hooks); err != nil {
		return nil, "", err
	}
	if len(commits) > 0 {
		if err := p.Claim(); err != nil {
			return nil, "", err
		}
	}
	g := m.t.Git.Git()
	ahead, err := g.Contains(ctx, head, p.Tip)
	if err != nil {
		return nil, "", err
	}
	if ahead {
		if tree, err := p.TreeOf(ctx, head); err != nil || tree == p.merged.Tree {
			return nil, head, err
		}
		return []string{head}, "", nil
	}
	if behind, err := g.Contains(ctx, p.Tip, head); err != nil || behind { // it has no commits
		return []string{p.Tip}, "", err
	}
	work, err := CommitOf(ctx, m.t, p.Snapshot, nil) // the hooks see it as a part of the merge commit
	return []string{p.Tip, work}, "", err
}

// vetCommits shows each commit to the target's hooks, as if it were being made there. They can refuse it, but not change it.
func (m *merging) vetCommits(ctx context.Context, commits []snapshot.Commit, hooks *Hooks) error {
	for _, c := range commits {
		if m.NoVerify || len(c.Parents) != 1 {
			continue
		}
		if _, err := hooks.BeforeCommit(ctx, Draft{Branch: m.t.Target, Parent: c.Parents[0], Tree: c.Tree, Message: c.Message + "\n"}); err != nil {
			return TurnedDown(m.t, "merge", fmt.Sprintf("commit %.7s", c.Commit), err)
		}
	}
	return nil
}

// replay makes the task's commits again on the target, and returns the last. Kept as they are, they would bring back
// the old commits of a rewritten target.
func (m *merging) replay(ctx context.Context, p mergePreview, commits []snapshot.Commit) (head string, err error) {
	job := &rebase.Job{Repo: m.t.Git, Branch: m.t.Ref}
	head = p.Tip
	for _, c := range commits {
		if len(c.Parents) != 1 {
			return "", m.cannotReplay(c, "is a merge")
		}
		head, err = job.Copy(ctx, c.Commit, head)
		if conflict, ok := errors.AsType[*rebase.Conflict](err); ok {
			return "", m.cannotReplay(c, "conflicts with it in "+fault.List(conflict.Files))
		}
		if err != nil {
			return "", err
		}
	}
	return head, nil
}

func (m *merging) cannotReplay(c snapshot.Commit, why string) error {
	return fault.New(fault.Refused, "%s has been rewritten under %s, whose commit %.7s %s", m.t.Target, m.t.Ref, c.Commit, why).
		Hint("squash it instead: fl merge %s", m.t.Ref)
}
