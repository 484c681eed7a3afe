package queue

import (
	"context"
	"errors"
	"slices"

	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/snapshot"
	"fl/lib/state"
)

// catchUp moves a task that has waited for a merge to where its target is now, keeping any edits made in it meanwhile.
// The callers say what was being done when it fails.
func catchUp(ctx context.Context, t *fleet.Task) error {
	if t.Queue.Start == "" {
		return nil
	}
	if err := t.CheckPresent(); err != nil {
		return err
	}
	if err := t.CheckOwnBranch(ctx); err != nil {
		return err
	}
	g := t.Worktree.Git().Shielded()
	head, err := g.Resolve(ctx, "HEAD")
	if err != nil {
		return err
	}
	tip, err := startOf(ctx, t)
	if err != nil {
		return err
	}
	targetHasHead, _ := g.Contains(ctx, tip, head) // if git cannot tell, the commits count as the task's own
	if !targetHasHead && head != t.Queue.Start {
		return errors.New("it has commits of its own")
	}
	if err := snapshot.Inherit(t.Worktree, tip); err != nil {
		return err
	}
	return g.Retrying(ctx, "reset", "--quiet", "--keep", tip, "--")
}

// startOf returns the commit that a task starts from. That is its target's last or, if the target has yet to get pull
// requests that the task has waited for, the last of their merges.
func startOf(ctx context.Context, t *fleet.Task) (string, error) {
	g := t.Git.Git()
	tip, err := g.Resolve(ctx, git.Heads+t.Target)
	if err != nil {
		return "", err
	}
	records, err := t.Holder.Store.Load()
	if err != nil {
		return "", err
	}
	start := tip
	var needed []string
	for _, prerequisite := range t.Queue.After {
		record := lastRecord(records, prerequisite.ID)
		if record == nil || record.GitDir != t.GitDir || record.Target != t.Target {
			continue
		}
		if !record.PR.IsMerged() || record.PR.MergeCommit == "" {
			needed = append(needed, lastLanding(records, record.ID)...)
			continue
		}
		commit := record.PR.MergeCommit
		needed = append(needed, commit)
		if has, _ := g.Contains(ctx, start, commit); !has { // the next loop reports a failure
			start = commit
		}
	}
	if start == tip {
		return tip, nil
	}
	for _, commit := range needed {
		has, err := g.Contains(ctx, start, commit)
		if err != nil {
			return "", err
		}
		if !has {
			return "", errors.New("some of what it waits for has merged here, and some upstream; pull the target first")
		}
	}
	return start, nil
}

// lastRecord returns a task's record or, if it has been removed, the one that it had then. It may return nil.
func lastRecord(records *state.Records, id string) *state.Task {
	if record := records.Task(id); record != nil {
		return record
	}
	for _, step := range slices.Backward(records.Steps) {
		if step.Task.ID == id {
			return &step.Task
		}
	}
	return nil
}

// lastLanding returns the commit that fl last made of a task, if there is one.
func lastLanding(records *state.Records, id string) []string {
	for _, step := range slices.Backward(records.Steps) {
		if step.Task.ID == id && step.Landing != nil {
			return []string{step.Landing.After}
		}
	}
	return nil
}
