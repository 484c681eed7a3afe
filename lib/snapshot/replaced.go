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
	Bases []string `json:"bases"`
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
	if len(replacement.Bases) == 0 {
		return nil
	}
	start := StartOf(s.Worktree)
	start.Replacements = append(start.Replacements, replacement)
	return start.Save(s.Worktree)
}

// Replaced returns the old bases that are in the task's history and no longer in its files. Their commits are not its own.
func (s *Snapshot) Replaced() []string { return s.replaced }

// setAsideReplaced moves from p.landed to p.replaced the bases that a merge in the task's history has replaced.
func (w Work) setAsideReplaced(p *position) {
	if len(p.landed) == 0 || w.Worktree.GitDir == "" {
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
