package trash

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"fl/lib/diag"
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/layout"
	"fl/lib/lookup"
	"fl/lib/state"
	"fl/lib/task"
)

// Restore brings back a removed task: under another name, branch or path, if its own has been taken since.
// The caller holds LockWorktrees, and finds the name, branch and path that were chosen in the step's Task.
func Restore(ctx context.Context, f *fleet.Fleet, repo *git.Repo, step *state.Step) error {
	if err := avoidClashes(ctx, f, repo, step); err != nil {
		return err
	}
	diag.Tracef("restore step %s as %s, on %q, at %s", step.ID, step.Task.Name, step.Task.Branch, step.Task.Path)
	step.Removal.Pending = true // from here on, the next to take the lock finishes a restore that is cut short
	err := f.Store.Update(ctx, func(records *state.Records) error {
		record := step.Task
		task.AssignPort(records, &record)
		records.Tasks = append(records.Tasks, &record)
		records.PutStep(step)
		return nil
	})
	if err != nil {
		return fmt.Errorf("record the return of %s: %w", step.Task.Name, err)
	}
	return putBack(ctx, f, repo, step)
}

// avoidClashes gives a removed task a name, a branch and a path that are free. It changes only the step.
func avoidClashes(ctx context.Context, f *fleet.Fleet, repo *git.Repo, step *state.Step) error {
	t := &step.Task
	tasks, err := tasksBeside(ctx, f, repo, t)
	if err != nil {
		return err
	}
	var refs git.Refs
	if !t.Here {
		refs, err = repo.Refs(ctx)
		if err != nil {
			return fmt.Errorf("read the branches of %s: %w", t.Repo, err)
		}
	}
	if task.FindByName(tasks, t.Name) != nil {
		t.Name = task.FreeName(t.Name, tasks, refs)
	}
	if err := chooseBranch(ctx, repo, step, tasks, refs); err != nil {
		return err
	}
	return choosePath(ctx, repo, step, tasks)
}

// tasksBeside returns the tasks that are in the same repository, or plain folder, as a removed one.
func tasksBeside(ctx context.Context, f *fleet.Fleet, repo *git.Repo, t *state.Task) ([]*fleet.Task, error) {
	if t.GitDir != "" {
		f = f.In(repo)
	}
	tasks, err := f.List(ctx, false)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(tasks, func(other *fleet.Task) bool { return other.Repo != t.Repo }), nil
}

// chooseBranch gives the task a new branch if its own is checked out, or its name now means other commits.
func chooseBranch(ctx context.Context, repo *git.Repo, step *state.Step, tasks []*fleet.Task, refs git.Refs) error {
	t, tip := &step.Task, step.Removal.Tip
	if tip == "" {
		return nil
	}
	checkout, err := repo.Checkout(ctx, t.Branch)
	if err != nil {
		return fmt.Errorf("find where %s is checked out: %w", t.Branch, err)
	}
	nameIsTaken := refs.Tips[t.Branch] != tip && task.ClashingBranch(refs, t.Branch) != ""
	if checkout != nil || nameIsTaken {
		t.Branch = task.FreeName(t.Branch, tasks, refs)
		t.OwnsBranch = true
	}
	return nil
}

// choosePath finds free places for the worktree and its git directory. A folder that the removal left where it was
// is used again, unless it has become a checkout of something else.
func choosePath(ctx context.Context, repo *git.Repo, step *state.Step, tasks []*fleet.Task) error {
	t, removal := &step.Task, step.Removal
	if removal.GitDir == "" {
		return nil
	}
	taken, err := task.TakenPaths(ctx, repo, tasks)
	if err != nil {
		return err
	}
	removal.Left = removal.Left && fsutil.Exists(t.Path) && !git.IsCheckout(t.Path)
	if !removal.Left {
		dir := filepath.Dir(t.Path)
		t.Path = task.FreePath(filepath.Base(t.Path), func(name string) string { return filepath.Join(dir, name) }, taken)
		if err := layout.MakeRoom(ctx, repo, t.Path); err != nil {
			return err
		}
	}
	removal.GitDir = lookup.Unique(removal.GitDir, fsutil.Exists)
	return nil
}
