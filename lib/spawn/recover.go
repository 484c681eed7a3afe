package spawn

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/run"
	"fl/lib/snapshot"
	"fl/lib/state"
	"fl/lib/task"
	"fl/lib/trash"
)

// rollBack deletes only what this spawn made. No agent has run in it.
func (s *spawning) rollBack(ctx context.Context) (err error) {
	r := s.record
	if r.OwnsDir && s.Repo != nil {
		// Each goes in one move, since half of a checkout would look like work, and half of a git directory like nobody's.
		files, admin := filepath.Join(filepath.Dir(r.Path), ".dropped-"+r.ID), s.Repo.Private("dropped-"+r.ID)
		if s.worktree != nil {
			for _, move := range [][2]string{{s.worktree.Path, files}, {s.worktree.GitDir, admin}} {
				if err := os.Rename(move[0], move[1]); err != nil && fsutil.Exists(move[0]) {
					return err
				}
			}
		}
		err = errors.Join(fsutil.RemoveTree(files), fsutil.RemoveTree(admin))
		s.Repo.DropWorktreeDir()
	}
	if r.OwnsBranch {
		err = errors.Join(err, s.Repo.Git().UpdateRefs(ctx, "fl: spawn failed", "delete "+git.Heads+r.Branch+" "+s.start))
	}
	return errors.Join(err, fsutil.RemoveTree(s.Store.TaskFile(r.ID, "")), s.Store.Update(ctx, func(records *state.Records) error {
		records.DropTask(r.ID)
		return nil
	}))
}

func Recover(ctx context.Context, f *fleet.Fleet, id, start string) error {
	records, err := f.Store.Load()
	if err != nil {
		return err
	}
	f.Store.Unclaim(id)
	s := &spawning{Order: Order{Fleet: f}, start: start}
	if records.Task(id) == nil && !slices.ContainsFunc(records.Steps, func(step *state.Step) bool { return step.Task.ID == id }) {
		return fsutil.RemoveTree(f.Store.TaskFile(id, ""))
	} else if records.Task(id) == nil || f.Store.EverHeld(id) {
		return nil
	}
	if s.record = *records.Task(id); !s.record.Here && fsutil.Exists(s.record.GitDir) {
		s.Repo = task.RepoOf(&s.record)
		unlock, err := trash.LockWorktrees(ctx, f, s.Repo)
		if err != nil {
			return err
		}
		defer unlock()
		linked, err := s.Repo.Linked(ctx)
		if i := slices.IndexFunc(linked, func(w *git.Worktree) bool { return w.Owner == id || w.Owner == "" && w.Path == s.record.Path }); i >= 0 {
			s.worktree = linked[i]
			run.ConfineGit(ctx, &s.record, s.worktree)
		}
		tip, tipErr := s.Repo.Git().Resolve(ctx, git.Heads+s.record.Branch)
		if err = cmp.Or(err, tipErr); err != nil {
			return err
		}
		if s.record.OwnsBranch = s.record.OwnsBranch && tip != ""; s.record.OwnsDir && (cmp.Or(tip, start) != start || !untouched(ctx, s.worktree)) {
			f.Note("kept %s, whose spawn was cut short, since there is work in it; to start it: fl resume %[1]s", s.record.Name)
			return nil
		} else if s.record.OwnsDir {
			_ = os.Remove(s.record.Path) // only if it is empty
		}
	}
	if err := s.rollBack(ctx); err != nil {
		return err
	}
	f.Note("took back the spawn of %s, which was cut short", s.record.Name)
	return nil
}

// untouched reports whether a worktree, which may be nil, holds nothing but what git and fl have put there.
func untouched(ctx context.Context, w *git.Worktree) bool {
	if w == nil || w.Missing() {
		return true
	}
	g, whole := w.Git(), fsutil.Exists(w.IndexFile())
	if !whole {
		if g = g.Index(filepath.Join(w.GitDir, "fl-index")); g.Run(ctx, "read-tree", "HEAD") != nil {
			return false
		}
	}
	status, err := g.Records(ctx, "status", "--porcelain", "-z", "--untracked-files=all", "--ignored", "--no-renames")
	own := snapshot.KeptOut(w)
	return err == nil && !slices.ContainsFunc(status, func(record string) bool {
		return !slices.Contains(own, record[3:]) && (whole || record[0] != ' ')
	})
}
