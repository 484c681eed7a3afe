package trash

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"fl/lib/diag"
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/hold"
	"fl/lib/run"
	"fl/lib/state"
)

// putBack moves a pending step's task out of the trash. It can be run again from any point.
func putBack(ctx context.Context, f *fleet.Fleet, repo *git.Repo, step *state.Step) error {
	t := &step.Task
	diag.Tracef("put back %s from step %s", t.Name, step.ID)
	if !t.Here {
		if err := putBackInRepo(ctx, repo, step); err != nil {
			return fmt.Errorf("restore %s: %w", t.Name, err)
		}
	}
	_ = os.Remove(hold.PreparedFile(f.Store, t.ID)) // it needs setting up again, after its teardown and without its caches
	rest := *step
	rest.Removal = nil
	if err := f.Store.SaveStep(ctx, &rest); err != nil {
		return fmt.Errorf("record the return of %s: %w", t.Name, err)
	}
	if t.Here {
		return nil
	}
	return emptyTrash(ctx, repo, step)
}

// putBackInRepo brings back the task's branch, its LFS content and its worktree.
func putBackInRepo(ctx context.Context, repo *git.Repo, step *state.Step) error {
	unlock, err := lockTrash(ctx, repo, step)
	if err != nil {
		return err
	}
	defer unlock()
	if err := recreateBranch(ctx, repo, step); err != nil {
		return err
	}
	if err := restoreLargeFiles(ctx, repo, step); err != nil {
		return err
	}
	if step.Removal.GitDir == "" { // it had no worktree
		return nil
	}
	return putBackWorktree(ctx, repo, step)
}

// recreateBranch makes the task's branch where it was, unless it exists.
func recreateBranch(ctx context.Context, repo *git.Repo, step *state.Step) error {
	ref := git.Heads + step.Task.Branch
	tip, err := repo.Git().Resolve(ctx, ref)
	if err != nil {
		return err
	}
	if tip != "" || step.Removal.Tip == "" {
		return nil
	}
	return repo.Git().UpdateRefs(ctx, "fl: undo rm", "create "+ref+" "+step.Removal.Tip)
}

func putBackWorktree(ctx context.Context, repo *git.Repo, step *state.Step) error {
	t, removal := &step.Task, step.Removal
	w := &git.Worktree{Path: t.Path, GitDir: removal.GitDir}
	if err := moveOutOfTrash(ctx, repo, step, w); err != nil {
		return err
	}
	run.ConfineGit(ctx, t, w)
	filesAreGone := removal.Expired || removal.Trash == "" || w.Missing()
	if filesAreGone && !removal.Left {
		if err := checkOutSnapshot(ctx, w, removal.Snapshot); err != nil {
			return err
		}
	}
	if err := w.Link(); err != nil {
		return err
	}
	if err := w.SetOwner(t.ID); err != nil {
		return err
	}
	if err := pointHeadAt(ctx, w, t.Branch); err != nil {
		return err
	}
	_ = w.Git().Run(ctx, "update-index", "-q", "--refresh") // only so that the next status is quick
	return nil
}

// moveOutOfTrash renames the files, and then the git directory, to the worktree's places, if they are still in the trash.
func moveOutOfTrash(ctx context.Context, repo *git.Repo, step *state.Step, w *git.Worktree) error {
	removal := step.Removal
	if fsutil.Exists(removal.Trash) && !removal.Expired {
		// The files are made whole before they return, so that nothing can take the compacted ones for deletions.
		if err := expand(ctx, repo, step); err != nil {
			return err
		}
		if err := renameInto(removal.Trash, w.Path, 0o777); err != nil {
			return err
		}
	}
	gitDir := trashedGitDir(repo, step)
	if !fsutil.Exists(gitDir) {
		return nil
	}
	return renameInto(gitDir, w.GitDir, 0o777)
}

// pointHeadAt puts a worktree on a branch without touching its files. A detached HEAD stays as it is.
func pointHeadAt(ctx context.Context, w *git.Worktree, branch string) error {
	current, _ := w.Admin().Output(ctx, "symbolic-ref", "--quiet", "HEAD") // it fails if HEAD is detached
	if current == "" || current == git.Heads+branch {
		return nil
	}
	return w.Admin().Run(ctx, "symbolic-ref", "HEAD", git.Heads+branch)
}

// checkOutSnapshot writes a snapshot's files into a worktree that has none, and leaves its index as it was.
func checkOutSnapshot(ctx context.Context, w *git.Worktree, snapshot string) error {
	if err := os.MkdirAll(w.Path, 0o777); err != nil {
		return err
	}
	if snapshot == "" {
		return nil
	}
	scratch := filepath.Join(w.GitDir, "fl-index")
	defer os.Remove(scratch)
	g := w.Git().Index(scratch)
	if err := g.Run(ctx, "read-tree", "--reset", "-u", "--no-recurse-submodules", snapshot); err != nil {
		return err
	}
	// A sparse checkout has left out the task's own files too, if they are outside it.
	own, err := g.Records(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--diff-filter=d", "HEAD", snapshot)
	if err != nil {
		return err
	}
	if len(own) == 0 {
		return nil
	}
	return g.FeedPaths(own).Run(ctx, "checkout-index", "--force", "--ignore-skip-worktree-bits", "-z", "--stdin")
}
