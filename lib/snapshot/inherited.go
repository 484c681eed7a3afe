package snapshot

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/lookup"
)

// A target that is amended, reset or rebased leaves its old commits in the history of its tasks, where they look like
// the tasks' own. Those commits are called inherited. They are told apart by the record of where each task started, and
// by the target's reflog for those that a task took later.

// startFile holds a Start, in a worktree's git directory.
const startFile = "fl-start"

// Start is where a task's work begins.
type Start struct {
	Inherited []string `json:"inherited"`       // commits that stood for the target when the task took them
	Own       []string `json:"own,omitempty"`   // commits that the task had before the target did
	Loans     []Loan   `json:"loans,omitempty"` // see stack.go

	Replacements []Replacement `json:"replacements,omitempty"` // see replaced.go
}

// StartOf returns where a worktree's work begins. That is empty for a worktree that fl did not make.
func StartOf(w *git.Worktree) Start {
	var start Start
	fsutil.ReadJSON(filepath.Join(w.GitDir, startFile), &start)
	return start
}

// Save records where a worktree's work begins.
func (s Start) Save(w *git.Worktree) error {
	if err := fsutil.WriteJSON(filepath.Join(w.GitDir, startFile), s); err != nil {
		return fmt.Errorf("record where the work begins: %w", err)
	}
	return nil
}

// Inherit records that a commit which the worktree is about to take stands for its target.
func Inherit(w *git.Worktree, commit string) error {
	start := StartOf(w)
	start.Inherited = append(start.Inherited, commit)
	return start.Save(w)
}

// Claim records that the snapshot's commits are the task's own, as they are about to land unsquashed.
// If that is undone, the target's reflog would make them look inherited.
func (s *Snapshot) Claim() error {
	start := StartOf(s.Worktree)
	start.Own = append(start.Own, s.Head)
	return start.Save(s.Worktree)
}

// Inherited returns the old commits of the target's that the task is built on, if the target has been rewritten.
func (s *Snapshot) Inherited() []string { return s.inherited }

// findInherited returns the commits that the task has from its target, and that the target no longer has.
func (w Work) findInherited(ctx context.Context, p position) ([]string, error) {
	if len(p.divergence.ahead) == 0 || w.Worktree.GitDir == "" {
		return nil, nil
	}
	candidates := lookup.Set(p.divergence.ahead)
	start := StartOf(w.Worktree)
	inherited := takeFrom(candidates, start.Inherited)
	if len(inherited) == 0 && w.Worktree.MayHaveRebased() {
		inherited = takeFrom(candidates, []string{w.lastRebasedCopy(ctx, p, start.Inherited)})
	}
	formerTips := takeFrom(candidates, w.Repo.FormerTips(ctx, w.Target))
	if len(formerTips) == 0 {
		return inherited, nil
	}
	// The target may have had the task's own commits, and given them up. Those are still its work.
	own := lookup.Set(append(w.commitsMadeHere(ctx), start.Own...))
	for _, tip := range slices.Backward(formerTips) {
		history, err := w.Repo.Git().Lines(ctx, append([]string{"rev-list", tip, "--not", p.Tip}, inherited...)...)
		if err != nil {
			return nil, fmt.Errorf("list the former commits of %s: %w", w.Target, err)
		}
		hasOwn := slices.ContainsFunc(history, func(commit string) bool { return own[commit] })
		if len(history) > 0 && !hasOwn {
			inherited = append(inherited, tip)
		}
	}
	return inherited, nil
}

// takeFrom returns the commits that are in a set, and deletes them from the set.
func takeFrom(set map[string]bool, commits []string) []string {
	var found []string
	for _, commit := range commits {
		if set[commit] {
			found = append(found, commit)
			delete(set, commit)
		}
	}
	return found
}

// lastRebasedCopy returns the last of the task's first commits that are copies of those up to oldTips, or "".
// A plain git rebase onto a rewritten target makes such copies, and keeps their authors, dates and subjects.
func (w Work) lastRebasedCopy(ctx context.Context, p position, oldTips []string) string {
	describe := func(tips ...string) []string {
		args := []string{
			"rev-list", "--ignore-missing", "--reverse", "--topo-order", "--no-commit-header", "--format=%H %at %ae %s", "^" + p.Tip,
		}
		lines, _ := w.Repo.Git().Lines(ctx, append(args, tips...)...) // without them, the copies only count as work
		return lines
	}
	isOld := map[string]bool{}
	for _, line := range describe(oldTips...) {
		_, description, _ := strings.Cut(line, " ")
		isOld[description] = true
	}
	if len(isOld) == 0 {
		return ""
	}
	last := ""
	for _, line := range describe(p.Head) {
		commit, description, _ := strings.Cut(line, " ")
		if !isOld[description] {
			break
		}
		last = commit
	}
	return last
}

// commitsMadeHere returns the commits that were made in the worktree, or on its branch.
func (w Work) commitsMadeHere(ctx context.Context) []string {
	commits := commitsMade(ctx, w.Worktree.Admin(), "HEAD", w.Target)
	if w.Worktree.Branch != "" { // the branch may be older than the worktree
		commits = append(commits, commitsMade(ctx, w.Repo.Git(), git.Heads+w.Worktree.Branch, w.Target)...)
	}
	return commits
}
