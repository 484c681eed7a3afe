package snapshot

import (
	"context"
	"fmt"
	"slices"

	"fl/lib/git"
	"fl/lib/lookup"
)

// A task that is stacked on another has that one's work in its history. Each commit that it took is a loan. Its own work
// starts from its latest loan, whatever has become of the parent since. Once the parent has landed, in any form, a loan
// is like an old commit of a rewritten target: it is inherited, and never lands. The loans of a parent that was removed
// without landing count for nothing, so that its work goes on as a part of the child's.

// Ancestor is a task that some work is stacked on, directly or not.
type Ancestor struct {
	ID     string
	Branch string // "" once the task has been removed
	Landed bool
}

// Loan is a commit that stood for an ancestor's work when a task took it.
type Loan struct {
	From   string `json:"from"` // the ancestor's id
	Commit string `json:"commit"`
}

// LoansFrom returns the commits that the task has taken from one ancestor.
func (s Start) LoansFrom(id string) []string {
	var commits []string
	for _, loan := range s.Loans {
		if loan.From == id {
			commits = append(commits, loan.Commit)
		}
	}
	return commits
}

// Below returns all that a task which takes this snapshot takes with it, and that is not the snapshot's own work.
func (s *Snapshot) Below() Start {
	start := StartOf(s.Worktree)
	return Start{Inherited: slices.Concat(start.Inherited, s.inherited), Loans: start.Loans, Replacements: start.Replacements}
}

// Borrow records that a commit which the worktree is about to take stands for the work of its parent.
func Borrow(w *git.Worktree, parent *Snapshot, commit string) error {
	start, lent := StartOf(w), parent.Below()
	start.Inherited = appendNew(start.Inherited, lent.Inherited)
	start.Loans = appendNew(start.Loans, append(lent.Loans, Loan{From: parent.ID, Commit: commit}))
	for _, replacement := range lent.Replacements {
		if !slices.ContainsFunc(start.Replacements, func(known Replacement) bool { return known.Merge == replacement.Merge }) {
			start.Replacements = append(start.Replacements, replacement)
		}
	}
	return start.Save(w)
}

func appendNew[T comparable](list, more []T) []T {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// IsStacked reports whether the work is built on work of another task's that has not landed.
func (s *Snapshot) IsStacked() bool { return len(s.withoutReplaced(s.borrowed)) > 0 }

// Unstacked returns the snapshot as it is once all of its ancestors have landed.
func (s *Snapshot) Unstacked() *Snapshot {
	other := *s
	other.inherited = s.notOwn()
	other.borrowed = nil
	return &other
}

// withBorrowed returns the snapshot as if what it has from ancestors that have not landed were its own work.
func (s *Snapshot) withBorrowed() *Snapshot {
	other := *s
	other.landed = slices.DeleteFunc(slices.Clone(s.landed), func(commit string) bool { return slices.Contains(s.borrowed, commit) })
	other.borrowed = nil
	return &other
}

// stackKey stands for the stack in a cache.
func (w Work) stackKey() string {
	if len(w.Stack) == 0 {
		return ""
	}
	return fmt.Sprint(w.Stack)
}

// findLoans adds to p the commits that the task has from its ancestors, and that the target lacks.
func (w Work) findLoans(ctx context.Context, p *position) {
	if len(w.Stack) == 0 || len(p.divergence.ahead) == 0 || w.Worktree.GitDir == "" {
		return
	}
	candidates := lookup.Set(p.divergence.ahead)
	start := StartOf(w.Worktree)
	for _, ancestor := range w.Stack {
		recorded := start.LoansFrom(ancestor.ID)
		loans := slices.Concat(takeFrom(candidates, recorded), w.takenByHand(ctx, ancestor, candidates))
		if len(loans) == 0 && w.Worktree.MayHaveRebased() {
			loans = takeFrom(candidates, []string{w.lastRebasedCopy(ctx, *p, recorded)})
		}
		if ancestor.Landed {
			p.inherited = append(p.inherited, loans...)
		} else {
			p.borrowed = append(p.borrowed, loans...)
		}
	}
}

// takenByHand returns the candidates that an ancestor's branch has been at, as after a git merge or rebase of that branch.
// The ancestor may have taken the task's commits too. Those are still the task's work.
func (w Work) takenByHand(ctx context.Context, ancestor Ancestor, candidates map[string]bool) []string {
	if ancestor.Branch == "" {
		return nil
	}
	tips := takeFrom(candidates, append(w.Repo.FormerTips(ctx, ancestor.Branch), w.Refs.Tips[ancestor.Branch]))
	if len(tips) == 0 {
		return nil
	}
	own := lookup.Set(w.commitsMadeHere(ctx))
	return slices.DeleteFunc(tips, func(tip string) bool {
		history, err := w.Repo.Git().Lines(ctx, "rev-list", tip, "--not", w.Refs.Tips[w.Target])
		return err != nil || slices.ContainsFunc(history, func(commit string) bool { return own[commit] })
	})
}

// TargetLacksLoans reports whether the target is seen to lack what the task has from its parents: it would merge, and add something.
func (s *Snapshot) TargetLacksLoans(ctx context.Context) bool {
	whole, err := s.Merge(ctx)
	if err != nil || len(whole.Conflicts) > 0 {
		return false
	}
	own, err := s.Unstacked().Merge(ctx)
	return err == nil && own.Tree != whole.Tree
}

// FootingOn returns the commit that the task should sit on: its parent's Commit or, if the task has already taken
// the same uncommitted work, the commit that it took.
func (s *Snapshot) FootingOn(ctx context.Context, parent *Snapshot) string {
	loans := s.withoutReplaced(s.borrowed)
	if parent.Commit == parent.Head || len(loans) == 0 {
		return parent.Commit
	}
	for _, loan := range s.commitHeaders(ctx, append([]string{"--no-walk"}, loans...)...) {
		if loan.tree == parent.Tree && loan.firstParent() == parent.Head {
			return loan.id
		}
	}
	return parent.Commit
}
