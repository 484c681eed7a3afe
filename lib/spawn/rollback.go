package spawn

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"fl/lib/diag"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/layout"
	"fl/lib/state"
)

// rollBack deletes only what this spawn made. No agent has run in the task.
// Once the worktree is out of the way, a step that fails stops none of the others.
func (s *spawning) rollBack(ctx context.Context) error {
	r := &s.record
	diag.Tracef("spawn %s: rolling back (branch: %t, worktree: %t)", r.Name, r.OwnsBranch, r.OwnsDir)
	var errs []error
	if r.OwnsDir && s.Repo != nil {
		droppedFiles := filepath.Join(filepath.Dir(r.Path), ".dropped-"+r.ID)
		droppedGitDir := s.Repo.Private("dropped-" + r.ID)
		if err := s.moveWorktreeAside(droppedFiles, droppedGitDir); err != nil {
			return fmt.Errorf("remove the worktree of %s: %w", r.Name, err)
		}
		errs = append(errs, fsutil.RemoveTree(droppedFiles))
		errs = append(errs, fsutil.RemoveTree(droppedGitDir))
		layout.DropEmptyParents(s.Repo, r.Path)
	}
	if r.OwnsBranch {
		errs = append(errs, s.deleteBranch(ctx))
	}
	errs = append(errs, fsutil.RemoveTree(s.Store.TaskFile(r.ID, "")))
	errs = append(errs, s.dropRecord(ctx))
	return errors.Join(errs...)
}

// moveWorktreeAside takes the worktree's files and its git directory away, each in one move.
// Half of a checkout would look like work, and half of a git directory like nobody's.
func (s *spawning) moveWorktreeAside(files, gitDir string) error {
	if s.worktree == nil {
		return nil
	}
	if err := renameIfPresent(s.worktree.Path, files); err != nil {
		return err
	}
	return renameIfPresent(s.worktree.GitDir, gitDir)
}

func renameIfPresent(from, to string) error {
	err := os.Rename(from, to)
	if err != nil && fsutil.Exists(from) {
		return err
	}
	return nil
}

// deleteBranch deletes the task's branch, and fails if that has moved.
func (s *spawning) deleteBranch(ctx context.Context) error {
	branch := s.record.Branch
	if err := s.Repo.Git().UpdateRefs(ctx, "fl: spawn failed", "delete "+git.Heads+branch+" "+s.startCommit); err != nil {
		return fmt.Errorf("delete branch %s: %w", branch, err)
	}
	return nil
}

func (s *spawning) dropRecord(ctx context.Context) error {
	return s.Store.Update(ctx, func(records *state.Records) error {
		records.DropTask(s.record.ID)
		return nil
	})
}
