package snapshot

import (
	"context"
	"fmt"
	"slices"
)

// A task whose commits have been pushed takes a rewritten parent or target by a merge, and then has both forms in its history.
// The merge leaves only the new form in its files, so its work is measured from that alone.

// Replacement is a merge by which a task has moved from old bases to a new one.
type Replacement struct {
	Merge string   `json:"merge"`
	Bases []string `json:"bases"` // with the merge itself, if the new base has all of the task's commits as a squash
}

// NoteReplacement records that a merge, which the worktree is about to take, moves it from its Bases onto another commit.
func (s *Snapshot) NoteReplacement(ctx context.Context, merge, onto string) error {
	replacement := Replacement{Merge: merge}
	for _, base := range s.notOwn() {
		kept, err := s.Repo.Git().Contains(ctx, onto, base)
		if err != nil {
			return fmt.Errorf("compare the old base with the new: %w", err)
		}
		if !kept {
			replacement.Bases = append(replacement.Bases, base)
		}
	}
	absorbed, err := s.isAbsorbed(ctx, merge, onto)
	if err != nil {
		return err
	}
	if absorbed {
		replacement.Bases = append(replacement.Bases, merge)
	}
	if len(replacement.Bases) == 0 {
		return nil
	}
	start := StartOf(s.Worktree)
	start.Replacements = append(start.Replacements, replacement)
	return start.Save(s.Worktree)
}

// isAbsorbed reports whether the task's commits changed something, and their merge with onto shows that onto has all of it.
func (s *Snapshot) isAbsorbed(ctx context.Context, merge, onto string) (bool, error) {
	base, err := s.Base(ctx)
	if err != nil {
		return false, err
	}
	trees, err := s.Repo.Git().Lines(ctx, "rev-parse", merge+"^{tree}", onto+"^{tree}", s.Head+"^{tree}", base+"^{tree}")
	if err != nil {
		return false, fmt.Errorf("compare the merge with its new base: %w", err)
	}
	merged, newBase, before, oldBase := trees[0], trees[1], trees[2], trees[3]
	return merged == newBase && before != oldBase, nil
}

// Replaced returns the old bases that are in the task's history and no longer in its files. Their commits are not its own.
func (s *Snapshot) Replaced() []string { return s.replaced }

// setAsideReplaced moves from p.landed to p.replaced the bases that a merge in the task's history has replaced.
func (w Work) setAsideReplaced(p *position) {
	if len(p.divergence.ahead) == 0 || w.Worktree.GitDir == "" {
		return
	}
	for _, replacement := range StartOf(w.Worktree).Replacements {
		if slices.Contains(p.divergence.ahead, replacement.Merge) {
			p.replaced = append(p.replaced, replacement.Bases...)
		}
	}
	p.landed = p.withoutReplaced(p.landed)
}

func (p position) withoutReplaced(commits []string) []string {
	return slices.DeleteFunc(slices.Clone(commits), func(commit string) bool { return slices.Contains(p.replaced, commit) })
}
