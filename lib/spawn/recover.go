package spawn

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/lookup"
	"fl/lib/run"
	"fl/lib/snapshot"
	"fl/lib/state"
	"fl/lib/task"
	"fl/lib/trash"
)

// Recover takes back the spawn of a task that was cut short, given the commit that the task was to start at.
// It keeps a task that has had a holder, or that has work in it.
func Recover(ctx context.Context, f *fleet.Fleet, id, startCommit string) error {
	records, err := f.Store.Load()
	if err != nil {
		return err
	}
	f.Store.Unclaim(id)
	record := records.Task(id)
	if record == nil {
		if slices.ContainsFunc(records.Steps, func(step *state.Step) bool { return step.Task.ID == id }) {
			return nil // the task has been removed since, and an undo needs its files
		}
		return fsutil.RemoveTree(f.Store.TaskFile(id, ""))
	}
	if f.Store.EverHeld(id) {
		return nil
	}

	s := &spawning{Order: Order{Fleet: f}, record: *record, startCommit: startCommit}
	if record.Here || !fsutil.Exists(record.GitDir) {
		return s.takeBack(ctx)
	}
	return s.recoverInRepo(ctx)
}

// recoverInRepo finds out how much of its branch and worktree the spawn had made, and takes that back unless it holds work.
func (s *spawning) recoverInRepo(ctx context.Context) error {
	r := &s.record
	s.Repo = task.RepoOf(r)
	unlock, err := trash.LockWorktrees(ctx, s.Fleet, s.Repo)
	if err != nil {
		return err
	}
	defer unlock()

	s.worktree, err = s.findOwnWorktree(ctx)
	if err != nil {
		return err
	}
	run.ConfineGit(ctx, r, s.worktree)
	tip, err := s.Repo.Git().Resolve(ctx, git.Heads+r.Branch)
	if err != nil {
		return fmt.Errorf("read branch %s: %w", r.Branch, err)
	}
	if tip == "" {
		r.OwnsBranch = false
	}
	if r.OwnsDir {
		branchMoved := tip != "" && tip != s.startCommit
		if branchMoved || !isUntouched(ctx, s.worktree) {
			s.Note("kept %s, whose spawn was cut short, since there is work in it; to start it: fl resume %[1]s", r.Name)
			return nil
		}
		// A git worktree add that was itself killed may have made the folder and no more. This removes only an empty one.
		_ = os.Remove(r.Path)
	}
	return s.takeBack(ctx)
}

// findOwnWorktree returns the task's worktree, or nil. The spawn may have ended before it marked the worktree as the task's.
func (s *spawning) findOwnWorktree(ctx context.Context) (*git.Worktree, error) {
	linked, err := s.Repo.Linked(ctx)
	if err != nil {
		return nil, fmt.Errorf("list the worktrees of %s: %w", s.Repo.Root, err)
	}
	return lookup.First(linked, func(w *git.Worktree) bool {
		if w.Owner == "" {
			return w.Path == s.record.Path
		}
		return w.Owner == s.record.ID
	}), nil
}

func (s *spawning) takeBack(ctx context.Context) error {
	if err := s.rollBack(ctx); err != nil {
		return err
	}
	s.Note("took back the spawn of %s, which was cut short", s.record.Name)
	return nil
}

// isUntouched reports whether a worktree, which may be nil, holds nothing but what git and fl have put there.
// If git cannot tell, the answer is no.
func isUntouched(ctx context.Context, w *git.Worktree) bool {
	if w == nil || w.Missing() {
		return true
	}
	g := w.Git()
	checkoutFinished := fsutil.Exists(w.IndexFile()) // git writes the index last
	if !checkoutFinished {
		g = g.Index(filepath.Join(w.GitDir, "fl-index"))
		if err := g.Run(ctx, "read-tree", "HEAD"); err != nil {
			return false
		}
	}
	entries, err := g.Records(ctx, "status", "--porcelain", "-z", "--untracked-files=all", "--ignored", "--no-renames")
	if err != nil {
		return false
	}
	included := lookup.Set(snapshot.KeptOut(w))
	for _, entry := range entries {
		indexStatus, path := entry[0], entry[3:]
		notCheckedOutYet := !checkoutFinished && indexStatus == ' '
		if !notCheckedOutYet && !included[path] {
			return false
		}
	}
	return true
}
