package trash

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/hold"
	"fl/lib/lookup"
	"fl/lib/run"
	"fl/lib/state"
	"fl/lib/task"
)

// Restore brings back a removed task: under another name, branch or path, if its own has been taken since.
func Restore(ctx context.Context, f *fleet.Fleet, repo *git.Repo, step *state.Step) error {
	t, removal := &step.Task, step.Removal
	view := f
	if t.GitDir != "" {
		view = f.In(repo)
	}
	tasks, err := view.List(ctx, false)
	if err != nil {
		return err
	}
	tasks = slices.DeleteFunc(tasks, func(other *fleet.Task) bool { return other.Repo != t.Repo })
	var refs git.Refs
	if !t.Here {
		if refs, err = repo.Refs(ctx); err != nil {
			return err
		}
	}
	if task.FindByName(tasks, t.Name) != nil {
		t.Name = task.FreeName(t.Name, tasks, refs)
	}
	if removal.Tip != "" {
		w, err := repo.Checkout(ctx, t.Branch)
		if err != nil {
			return err
		}
		if w != nil || refs.Tips[t.Branch] != removal.Tip && task.ClashingBranch(refs, t.Branch) != "" {
			t.Branch, t.OwnsBranch = task.FreeName(t.Branch, tasks, refs), true
		}
	}
	if removal.GitDir != "" {
		taken, err := task.TakenPaths(ctx, repo, tasks)
		if err != nil {
			return err
		}
		if removal.Left = removal.Left && fsutil.Exists(t.Path) && !fsutil.Exists(filepath.Join(t.Path, ".git")); !removal.Left {
			t.Path = task.FreePath(filepath.Dir(t.Path), filepath.Base(t.Path), taken)
		}
		removal.GitDir = lookup.Unique(removal.GitDir, fsutil.Exists)
	}
	removal.Pending = true
	if err := f.Store.Update(ctx, func(records *state.Records) error {
		record := *t
		task.AssignPort(records, &record)
		records.Tasks = append(records.Tasks, &record)
		records.PutStep(step)
		return nil
	}); err != nil {
		return err
	}
	return putBack(ctx, f, repo, step)
}

// putBack moves a pending step's task out of the trash. It can be run again from any point.
func putBack(ctx context.Context, f *fleet.Fleet, repo *git.Repo, step *state.Step) error {
	if !step.Task.Here {
		if err := putBackWorktree(ctx, repo, step); err != nil {
			return fmt.Errorf("restore %s: %w", step.Task.Name, err)
		}
	}
	_ = os.Remove(hold.PreparedFile(f.Store, step.Task.ID)) // its caches have been shed, and it has been torn down
	rest := *step
	rest.Removal = nil
	if err := f.Store.SaveStep(ctx, &rest); err != nil || step.Task.Here {
		return err
	}
	return emptyTrash(ctx, repo, step)
}

func putBackWorktree(ctx context.Context, repo *git.Repo, step *state.Step) error {
	t, removal, g := &step.Task, step.Removal, repo.Git()
	unlock, err := lockTrash(ctx, repo, step)
	if err != nil {
		return err
	}
	defer unlock()
	if tip, err := g.Resolve(ctx, git.Heads+t.Branch); err != nil {
		return err
	} else if tip == "" && removal.Tip != "" {
		if err := g.UpdateRefs(ctx, "fl: undo rm", "create "+git.Heads+t.Branch+" "+removal.Tip); err != nil {
			return err
		}
	}
	if removal.GitDir == "" {
		return restoreLargeFiles(ctx, repo, step)
	}
	if err := restoreLargeFiles(ctx, repo, step); err != nil {
		return err
	}
	// The files are made whole before they return, so that nothing can take the shed ones for deletions.
	w := &git.Worktree{Path: t.Path, GitDir: removal.GitDir}
	if fsutil.Exists(removal.Trash) && !removal.Expired {
		if err := errors.Join(expand(ctx, repo, step), os.MkdirAll(filepath.Dir(w.Path), 0o777)); err != nil {
			return err
		}
		if err := os.Rename(removal.Trash, w.Path); err != nil {
			return err
		}
	}
	if admin := filepath.Join(Dir(repo, step), "git"); fsutil.Exists(admin) {
		if err := errors.Join(os.MkdirAll(filepath.Dir(w.GitDir), 0o777), os.Rename(admin, w.GitDir)); err != nil {
			return err
		}
	}
	run.ConfineGit(ctx, t, w)
	if filesAreGone := removal.Expired || removal.Trash == "" || w.Missing(); filesAreGone && !removal.Left {
		if err := refill(ctx, w, removal.Snapshot); err != nil {
			return err
		}
	}
	if err := errors.Join(w.Link(), w.SetOwner(t.ID)); err != nil {
		return err
	}
	if on, _ := w.Admin().Output(ctx, "symbolic-ref", "--quiet", "HEAD"); on != "" && on != git.Heads+t.Branch {
		if err := w.Admin().Run(ctx, "symbolic-ref", "HEAD", git.Heads+t.Branch); err != nil {
			return err
		}
	}
	_ = w.Git().Run(ctx, "update-index", "-q", "--refresh") // only so that the next status is quick
	return nil
}

// refill writes a snapshot's files into a worktree that has none, and leaves its index as it was.
func refill(ctx context.Context, w *git.Worktree, snapshot string) error {
	if err := os.MkdirAll(w.Path, 0o777); err != nil || snapshot == "" {
		return err
	}
	scratch := filepath.Join(w.GitDir, "fl-index")
	defer os.Remove(scratch)
	g := w.Git().Index(scratch)
	if err := g.Run(ctx, "read-tree", "--reset", "-u", "--no-recurse-submodules", snapshot); err != nil {
		return err
	}
	// A sparse checkout has left out the task's own files too, if they are outside it.
	own, err := g.Records(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--diff-filter=d", "HEAD", snapshot)
	if err != nil || len(own) == 0 {
		return err
	}
	return g.FeedPaths(own).Run(ctx, "checkout-index", "--force", "--ignore-skip-worktree-bits", "-z", "--stdin")
}
