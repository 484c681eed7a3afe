package trash

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"fl/lib/background"
	"fl/lib/fault"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/layout"
	"fl/lib/proc"
	"fl/lib/snapshot"
	"fl/lib/state"
	"fl/lib/task"
)

// discard moves the task to the trash, and then drops its record.
func (r *remover) discard(ctx context.Context) error {
	f, t := r.f, r.t
	if !t.Here && fsutil.Exists(t.GitDir) {
		unlock, err := LockWorktrees(ctx, f, t.Git)
		if err != nil {
			return err
		}
		defer unlock() // not before the removal has ceased to be pending
		if err := r.moveToTrash(ctx); err != nil {
			return err
		}
	}
	r.Step.Removal.Pending = false
	var heirs []string
	err := f.Store.Update(ctx, func(records *state.Records) error {
		records.DropTask(t.ID)
		heirs = records.NoteRemovedAncestor(&t.Task, r.Landed == nil && r.Step.Removal.Unmerged)
		records.PutStep(r.Step)
		return nil
	})
	if err != nil {
		return fmt.Errorf("record the removal of %s: %w", t.Ref, err)
	}
	if len(heirs) > 0 {
		f.Note("the work of %s that is in %s stays there, and will land from there", t.Ref, fault.List(heirs))
	}
	f.Store.Unmark(t.ID, "")
	r.dropCachedCounts()
	task.LogEvent(f, &t.Task, "rm", state.Dormant, r.found.risk)
	background.Start(task.Environment(), "", TidyCommand) // fl gc does the same
	return nil
}

// dropCachedCounts deletes the task's cache files. One that stays only takes up space.
func (r *remover) dropCachedCounts() {
	cache := r.f.Store.CacheFile(r.t.ID)
	_ = os.Remove(cache)
	_ = os.Remove(snapshot.DiffCache(cache))
}

// moveToTrash pins the work, records the removal as pending, moves the worktree and drops the branch, in that order.
func (r *remover) moveToTrash(ctx context.Context) error {
	f, t, step := r.f, r.t, r.Step
	if t.Worktree != nil && !fsutil.Exists(t.Worktree.GitDir) {
		return fault.New(fault.Failed, "%s has just been removed", t.Ref)
	}
	if err := r.pinWork(ctx); err != nil {
		return fmt.Errorf("pin the work of %s: %w", t.Ref, err)
	}
	if err := os.MkdirAll(trashDir(t.Git, step), 0o700); err != nil {
		return fmt.Errorf("make the trash folder of %s: %w", t.Ref, err)
	}
	r.choosePlaces()
	dropBranch := step.Task.OwnsBranch && ownsBranch(ctx, f, t)
	step.Task.OwnsBranch = dropBranch
	step.Removal.Pending = true
	if err := f.Store.SaveStep(ctx, step); err != nil {
		return fmt.Errorf("record the removal of %s: %w", t.Ref, err)
	}
	if err := r.moveWorktree(); err != nil {
		rollbackErr := putBack(ctx, f, t.Git, step)
		return errors.Join(fmt.Errorf("move %s to the trash: %w", t.Ref, err), rollbackErr)
	}
	layout.DropEmptyParents(t.Git, t.Path)
	if dropBranch && r.found.tip != "" {
		r.deleteBranch(ctx)
	}
	return nil
}

// choosePlaces writes into the removal where the worktree's git directory is, and where its files are to go.
func (r *remover) choosePlaces() {
	w, repo, removal := r.t.Worktree, r.t.Git, r.Step.Removal
	if w == nil {
		return
	}
	removal.GitDir = w.GitDir
	switch {
	case r.found.movable && fsutil.SameMount(trashDir(repo, r.Step), filepath.Dir(w.Path)):
		removal.Trash = trashedFiles(repo, r.Step)
	case r.found.movable:
		removal.Trash = trashedFilesBeside(w.Path, r.Step)
	case !w.Missing():
		removal.Left = true
		r.f.Note("left %s where it is, since it is no longer linked to the repository", w.Path)
	}
}

// moveWorktree renames the worktree's files, and then its git directory, into the trash.
func (r *remover) moveWorktree() error {
	w := r.t.Worktree
	if w == nil {
		return nil
	}
	if r.found.movable {
		r.noteProcessesInside()
		if err := renameInto(w.Path, r.Step.Removal.Trash, 0o700); err != nil {
			return err
		}
	}
	return os.Rename(w.GitDir, trashedGitDir(r.t.Git, r.Step))
}

// noteProcessesInside tells the user of processes that are still in the worktree, other than the shell that called fl.
func (r *remover) noteProcessesInside() {
	path := r.t.Worktree.Path
	pids := slices.DeleteFunc(proc.Inside(path), func(pid int) bool { return pid == os.Getppid() })
	if len(pids) > 0 {
		r.f.Note("%s is still in use by processes that fl did not start: %v", path, pids)
	}
}

// deleteBranch deletes the task's branch, unless it has moved from the tip that was pinned.
func (r *remover) deleteBranch(ctx context.Context) {
	command := "delete " + git.Heads + r.t.Branch + " " + r.found.tip
	if err := r.t.Git.Git().UpdateRefs(ctx, "fl: rm", command); err != nil {
		r.f.Note("kept branch %s, which has just moved", r.t.Branch)
	}
}

// renameInto is os.Rename that first makes the folders above the new path, with that mode.
func renameInto(from, to string, mode os.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(to), mode); err != nil {
		return err
	}
	return os.Rename(from, to)
}
