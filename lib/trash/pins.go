package trash

import (
	"context"
	"fmt"
	"slices"

	"fl/lib/git"
)

// pinWork puts refs on the branch, the HEAD, the index and the snapshot, so that git gc takes nothing.
func (r *remover) pinWork(ctx context.Context) error {
	pins := map[string]string{branchPin: r.found.tip}
	if s := r.found.snapshot; s != nil {
		index, err := r.commitIndex(ctx)
		if err != nil {
			return err
		}
		pins[indexPin] = index
		pins[headPin] = s.Head
		pins[snapshotPin] = s.Commit
		r.Step.Removal.Snapshot = s.Commit
	} else if w := r.t.Worktree; w != nil {
		pins[headPin], _ = w.Admin().Resolve(ctx, "HEAD") // it may be unborn
	}
	var commands []string
	for name, commit := range pins {
		if commit != "" {
			commands = append(commands, "create "+pinPrefix(r.Step)+name+" "+commit)
		}
	}
	return r.t.Git.Git().UpdateRefs(ctx, "fl: rm "+r.t.Name, commands...)
}

// commitIndex returns a commit of what is staged, or "" if none is needed. Its parents keep the commits that only
// this worktree's reflog or half-done merge knows of.
func (r *remover) commitIndex(ctx context.Context) (string, error) {
	s, w := r.found.snapshot, r.t.Worktree
	staged, err := s.IndexTree(ctx)
	if err != nil {
		return "", err
	}
	others := slices.Clone(r.found.reflog)
	if w.Operation() != "" {
		heads, _ := w.OperationHeads(ctx) // a failure must not stop a forced removal
		others = append(others, heads...)
	}
	others = slices.DeleteFunc(others, func(commit string) bool { return commit == s.Head })
	if !s.Staged && len(others) == 0 {
		return "", nil
	}
	parents := append([]string{s.Head}, others...)
	return r.t.Git.Git().InternalCommit(ctx, "Staged work", staged, parents...)
}

// deleteRefs deletes all refs under a prefix.
func deleteRefs(ctx context.Context, repo *git.Repo, prefix string) error {
	return deleteMatchingRefs(ctx, repo, func(string) bool { return true }, prefix)
}

// deleteMatchingRefs deletes the refs under the prefixes that match.
func deleteMatchingRefs(ctx context.Context, repo *git.Repo, match func(ref string) bool, prefixes ...string) error {
	refs, err := repo.Git().Lines(ctx, append([]string{"for-each-ref", "--format=%(refname)"}, prefixes...)...)
	if err != nil {
		return fmt.Errorf("list the refs to delete: %w", err)
	}
	var commands []string
	for _, ref := range refs {
		if match(ref) {
			commands = append(commands, "delete "+ref)
		}
	}
	return repo.Git().UpdateRefs(ctx, "fl: gc", commands...)
}
