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
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/proc"
	"fl/lib/snapshot"
	"fl/lib/state"
	"fl/lib/task"
)

// Pins returns the prefix of the refs that keep a removed task's work.
func Pins(step *state.Step) string { return "refs/fl/removed/" + step.ID + "/" }

func Dir(repo *git.Repo, step *state.Step) string { return repo.Private("trash", step.ID) }

// DirBeside is for a worktree that is on another mount than its repository.
func DirBeside(path string, step *state.Step) string {
	return filepath.Join(filepath.Dir(path), besideName, step.ID)
}

const besideName = ".fl-trash"

func discard(ctx context.Context, f *fleet.Fleet, t *fleet.Task, step *state.Step, found inventory) error {
	if !t.Here && fsutil.Exists(t.GitDir) {
		unlock, err := LockWorktrees(ctx, f, t.Git)
		if err != nil {
			return err
		}
		defer unlock()
		if err := moveToTrash(ctx, f, t, step, found); err != nil {
			return err
		}
	}
	step.Removal.Pending = false
	err := f.Store.Update(ctx, func(records *state.Records) error {
		records.DropTask(t.ID)
		records.PutStep(step)
		return nil
	})
	if err != nil {
		return err
	}
	f.Store.Unmark(t.ID, "")
	_, _ = os.Remove(f.Store.CacheFile(t.ID)), os.Remove(snapshot.DiffCache(f.Store.CacheFile(t.ID)))
	task.LogEvent(f, &t.Task, "rm", state.Dormant, found.risk)
	background.Start(task.Environment(), "", TidyCommand) // fl gc does the same
	return nil
}

func moveToTrash(ctx context.Context, f *fleet.Fleet, t *fleet.Task, step *state.Step, found inventory) error {
	w, removal, trash := t.Worktree, step.Removal, Dir(t.Git, step)
	if w != nil && !fsutil.Exists(w.GitDir) {
		return fault.New(fault.Failed, "%s has just been removed", t.Ref)
	}
	if err := pin(ctx, t, step, found); err != nil {
		return fmt.Errorf("pin the work of %s: %w", t.Ref, err)
	}
	if err := os.MkdirAll(trash, 0o700); err != nil {
		return err
	}
	if w != nil {
		removal.GitDir = w.GitDir
	}
	if found.movable {
		if removal.Trash = filepath.Join(trash, "files"); !fsutil.SameMount(trash, filepath.Dir(w.Path)) {
			removal.Trash = DirBeside(w.Path, step)
		}
	} else if w != nil && !w.Missing() {
		removal.Left = true
		f.Note("left %s where it is, since it is no longer linked to the repository", w.Path)
	}
	dropBranch := step.Task.OwnsBranch && ownsBranch(ctx, f, t)
	step.Task.OwnsBranch, removal.Pending = dropBranch, true
	err := f.Store.SaveStep(ctx, step)
	if err != nil {
		return err
	}
	if found.movable {
		if strangers := slices.DeleteFunc(proc.Inside(w.Path), func(pid int) bool { return pid == os.Getppid() }); len(strangers) > 0 {
			f.Note("%s is still in use by processes that fl did not start: %v", w.Path, strangers)
		}
		err = errors.Join(os.MkdirAll(filepath.Dir(removal.Trash), 0o700), os.Rename(w.Path, removal.Trash))
	}
	if err == nil && w != nil {
		err = os.Rename(w.GitDir, filepath.Join(trash, "git"))
	}
	if err != nil {
		return errors.Join(fmt.Errorf("move %s to the trash: %w", t.Ref, err), putBack(ctx, f, t.Git, step))
	}
	t.Git.DropWorktreeDir()
	if dropBranch && found.tip != "" && t.Git.Git().UpdateRefs(ctx, "fl: rm", "delete "+git.Heads+t.Branch+" "+found.tip) != nil {
		f.Note("kept branch %s, which has just moved", t.Branch)
	}
	return nil
}

// ownsBranch reports whether the branch that a task is on is the one that fl made for it, and is of no other use.
func ownsBranch(ctx context.Context, f *fleet.Fleet, t *fleet.Task) bool {
	if protected, _ := isTarget(ctx, f, t, t.Branch); protected || !t.OnOwnBranch(ctx) {
		return false
	}
	w, err := t.Git.Checkout(ctx, t.Branch)
	return err == nil && (w == nil || t.Worktree != nil && w.GitDir == t.Worktree.GitDir)
}

// pin puts refs on the HEAD, the index and the snapshot, so that git gc takes nothing.
func pin(ctx context.Context, t *fleet.Task, step *state.Step, found inventory) error {
	g, pins := t.Git.Git(), map[string]string{"branch": found.tip}
	if s := found.snapshot; s != nil {
		staged, err := s.IndexTree(ctx)
		if err != nil {
			return err
		}
		// The index's commit also holds on to what only this worktree's reflog or half-done merge knows of.
		admin, strays := t.Worktree.Admin(), found.visited
		if t.Worktree.Operation() != "" {
			others, _ := admin.Lines(ctx, "rev-list", "--no-walk", "--ignore-missing", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD", "ORIG_HEAD", "--")
			strays = append(strays, others...)
		}
		strays = slices.DeleteFunc(slices.Clone(strays), func(commit string) bool { return commit == s.Head })
		if s.Staged || len(strays) > 0 {
			if pins["index"], err = g.InternalCommit(ctx, "Staged work", staged, append([]string{s.Head}, strays...)...); err != nil {
				return err
			}
		}
		pins["head"], pins["snapshot"], step.Removal.Snapshot = s.Head, s.Commit, s.Commit
	} else if t.Worktree != nil {
		pins["head"], _ = t.Worktree.Admin().Resolve(ctx, "HEAD") // it may be unborn
	}
	var commands []string
	for name, commit := range pins {
		if commit != "" {
			commands = append(commands, "create "+Pins(step)+name+" "+commit)
		}
	}
	return g.UpdateRefs(ctx, "fl: rm "+t.Name, commands...)
}
