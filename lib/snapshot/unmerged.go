package snapshot

import (
	"context"
	"slices"

	"fl/lib/git"
)

// Unmerged reports whether removing the task would lose anything. Doubt means that it would.
func (s *Snapshot) Unmerged(ctx context.Context) bool {
	base, err := s.Base(ctx)
	if err != nil {
		return true
	}
	changes, err := s.ChangesBetween(ctx, base, s.Tree)
	if err != nil {
		return true
	}
	if len(changes) == 0 {
		// The files show nothing new, but commits that were since taken back would go.
		commits, err := s.Commits(ctx)
		return err != nil || len(commits) > 0
	}
	if s.IsStacked() { // it lands after its parent
		return true
	}
	m, err := s.Merge(ctx)
	if err != nil {
		return true
	}
	if len(m.Conflicts) > 0 {
		return !s.squashedByHand(ctx, base, changes[0].Path)
	}
	return !m.Empty
}

// BranchUnmerged reports whether a branch has work that the target lacks. Doubt means that it has.
func (w Work) BranchUnmerged(ctx context.Context, branch string) bool {
	w.Worktree = &git.Worktree{Branch: branch}
	s, err := w.Committed(ctx)
	return err != nil || s.Unmerged(ctx)
}

// squashedByHand reports whether a commit of the target's held all of the work, before later commits changed it.
// Only the first few commits that touch changedPath are tried.
func (s *Snapshot) squashedByHand(ctx context.Context, base, changedPath string) bool {
	const maxCandidates = 20
	candidates, err := s.Repo.Git().Literal().Lines(ctx, "rev-list", "--reverse", s.Tip, "^"+base, "--", changedPath)
	if err != nil {
		return false
	}
	for _, commit := range candidates[:min(maxCandidates, len(candidates))] {
		m, err := s.withoutLandings(commit).Merge(ctx)
		if err == nil && m.Empty {
			return true
		}
	}
	return false
}

// StagedOnly reports whether something was staged and then taken back on disk, so that only the index has it.
// Doubt means that something was.
func (s *Snapshot) StagedOnly(ctx context.Context) bool {
	if len(s.editedSinceStaged) == 0 {
		return false
	}
	differing, err := s.Repo.Git().Records(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", s.Head, s.Tree)
	if err != nil {
		return true
	}
	slices.Sort(differing)
	return slices.ContainsFunc(s.editedSinceStaged, func(path string) bool {
		_, differs := slices.BinarySearch(differing, path)
		return !differs
	})
}
