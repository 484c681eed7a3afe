package snapshot

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/lookup"
)

// A target that is amended, reset or rebased leaves its old commits in the history of its tasks, where they look like
// the tasks' own. They are told apart by the record of where each task started, and by the target's reflog for those
// that a task took later.

// startFile is in a worktree's git directory.
const startFile = "fl-start"

// Start is where a task's work begins.
type Start struct {
	Inherited []string `json:"inherited"`     // commits that stood for the target when the task took them
	Own       []string `json:"own,omitempty"` // commits that the task had before the target did
}

// StartOf returns a worktree's. One that fl did not make has none.
func StartOf(w *git.Worktree) (start Start) {
	fsutil.ReadJSON(filepath.Join(w.GitDir, startFile), &start)
	return start
}

// Save records where a worktree's work begins.
func (s Start) Save(w *git.Worktree) error {
	return fsutil.WriteJSON(filepath.Join(w.GitDir, startFile), s)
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

// findInherited returns the commits that the task has from its target, and that the target no longer has.
func (w Work) findInherited(ctx context.Context, p position) (inherited []string, err error) {
	if len(p.gap.ours) == 0 || w.Worktree.GitDir == "" {
		return nil, nil
	}
	unseen := lookup.Set(p.gap.ours)
	take := func(commits []string) (found []string) {
		for _, commit := range commits {
			if unseen[commit] {
				found = append(found, commit)
				delete(unseen, commit)
			}
		}
		return found
	}
	start := StartOf(w.Worktree)
	inherited = take(start.Inherited)
	if len(inherited) == 0 && w.Worktree.MayHaveRebased() {
		inherited = take(w.rebasedCopies(ctx, p, start))
	}
	former := take(w.Repo.FormerTips(ctx, w.Target))
	if len(former) == 0 {
		return inherited, nil
	}
	// The target may have had the task's own commits, and given them up. Those are still its work.
	own := lookup.Set(append(w.commitsMadeHere(ctx), start.Own...))
	for _, commit := range slices.Backward(former) {
		history, err := w.Repo.Git().Lines(ctx, append([]string{"rev-list", commit, "--not", p.Tip}, inherited...)...)
		if err != nil {
			return nil, err
		}
		if len(history) > 0 && !slices.ContainsFunc(history, func(commit string) bool { return own[commit] }) {
			inherited = append(inherited, commit)
		}
	}
	return inherited, nil
}

// rebasedCopies returns the last of the task's first commits that are copies of the target's old ones, if any are.
// A plain git rebase onto a rewritten target makes such copies, and keeps their authors, dates and subjects.
func (w Work) rebasedCopies(ctx context.Context, p position, start Start) (last []string) {
	describe := func(tips ...string) []string {
		args := []string{"rev-list", "--ignore-missing", "--reverse", "--topo-order", "--no-commit-header", "--format=%H %at %ae %s", "^" + p.Tip}
		lines, _ := w.Repo.Git().Lines(ctx, append(args, tips...)...) // without them, the copies only count as work
		return lines
	}
	isOld := map[string]bool{}
	for _, line := range describe(start.Inherited...) {
		_, description, _ := strings.Cut(line, " ")
		isOld[description] = true
	}
	if len(isOld) == 0 {
		return nil
	}
	for _, line := range describe(p.Head) {
		commit, description, _ := strings.Cut(line, " ")
		if !isOld[description] {
			break
		}
		last = []string{commit}
	}
	return last
}

func (w Work) commitsMadeHere(ctx context.Context) []string {
	commits := commitsMade(ctx, w.Worktree.Admin(), "HEAD", w.Target)
	if w.Worktree.Branch != "" { // it may be older than the worktree
		commits = append(commits, commitsMade(ctx, w.Repo.Git(), git.Heads+w.Worktree.Branch, w.Target)...)
	}
	return commits
}

// commitsMade returns the commits that a ref's reflog shows to have been made on it, or merged into it from elsewhere than a target.
func commitsMade(ctx context.Context, g git.Git, ref, target string) (commits []string) {
	for _, entry := range g.Reflog(ctx, ref, "%H %gs") {
		commit, subject, _ := strings.Cut(entry, " ")
		action, _, _ := strings.Cut(subject, ": ")
		source, isMerge := strings.CutPrefix(action, "merge ")
		if !onlyMoves(subject) || isMerge && !strings.HasSuffix("/"+source, "/"+target) {
			commits = append(commits, commit)
		}
	}
	return commits
}

// onlyMoves reports whether the subject of a reflog entry is that of a move to a commit which existed already.
func onlyMoves(subject string) bool {
	action, detail, _ := strings.Cut(subject, ": ")
	for _, step := range []string{"(start)", "(finish)", "(abort)", "(reset)"} { // of a rebase, whose picks have entries of their own
		if strings.HasSuffix(action, step) {
			return true
		}
	}
	return slices.Contains([]string{"", "reset", "checkout", "branch", "Branch", "clone", "fl", "fl rewind"}, action) ||
		!strings.HasPrefix(action, "commit") && strings.EqualFold(detail, "fast-forward")
}

// Inherited returns the old commits of the target's that the task is built on, if the target has been rewritten.
func (s *Snapshot) Inherited() []string { return s.inherited }
